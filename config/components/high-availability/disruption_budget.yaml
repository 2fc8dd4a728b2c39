apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: argo-rollouts-manager-controller-manager
  namespace: argo-rollouts-manager-system
spec:
  maxUnavailable: 1
  # A pod that cannot start must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      # Other operators in the same namespace have the second label too.
      app.kubernetes.io/name: argo-rollouts-manager
      control-plane: controller-manager
