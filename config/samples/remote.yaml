# Installs on the cluster whose kubeconfig is in the Secret prod-eu. The operator's
# REMOTE_CLUSTER_NAMESPACES must list this namespace.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: prod-eu
  namespace: fleet
spec:
  hostCluster:
    secretRef: {name: prod-eu}
    namespace: argo-rollouts
  deletionPolicy: Delete
