apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: argo-rollouts-manager
  namespace: argo-rollouts-manager-system
spec:
  name: argo-rollouts-manager
  channel: alpha
  source: argo-rollouts-manager
  sourceNamespace: argo-rollouts-manager-system
  config:
    env:
    # Whoever may edit one of these namespaces controls the cluster. Without this variable, only the first is admitted.
    - name: CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES
      value: argo-rollouts-manager-system,argo-rollouts
