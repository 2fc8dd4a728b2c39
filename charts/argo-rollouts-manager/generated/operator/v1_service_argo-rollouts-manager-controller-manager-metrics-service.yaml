apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
    control-plane: controller-manager
  name: argo-rollouts-manager-controller-manager-metrics-service
  namespace: argo-rollouts-manager-system
spec:
  ports:
  - name: https
    port: 8443
    targetPort: metrics
  selector:
    app.kubernetes.io/name: argo-rollouts-manager
    control-plane: controller-manager
