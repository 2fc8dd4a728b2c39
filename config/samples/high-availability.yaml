# A leader and two standbys. It needs three nodes.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: high-availability
  namespace: argo-rollouts
spec:
  ha:
    enabled: true
    replicas: 3
  controllerResources:
    requests:
      cpu: 100m
      memory: 128Mi
    limits:
      memory: 512Mi
      ephemeral-storage: 1Gi
