apiVersion: v1
kind: Service
metadata:
  name: controller-manager-metrics-service
  namespace: system
  labels:
    control-plane: controller-manager
spec:
  selector:
    # Under OLM the namespace is shared with other operators, whose pods have the second label too.
    app.kubernetes.io/name: argo-rollouts-manager
    control-plane: controller-manager
  ports:
    - name: https
      port: 8443
      targetPort: metrics
