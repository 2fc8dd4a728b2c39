# A controller for one team's namespace. The operator needs NAMESPACE_SCOPED_ARGO_ROLLOUTS=true.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: namespace-scoped
  namespace: shop
spec:
  namespaceScoped: true
  additionalMetadata:
    labels:
      team: shop
