apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: argo-rollouts-manager-controller-manager
  namespace: argo-rollouts-manager-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: argo-rollouts-manager
      control-plane: controller-manager
  unhealthyPodEvictionPolicy: AlwaysAllow
