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
    # Whoever may edit one of these namespaces controls the cluster. The operator's own, which is the default, is not
    # listed: "kubectl delete -k" on this folder deletes that namespace, and would delete an install in it.
    - name: CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES
      value: argo-rollouts
