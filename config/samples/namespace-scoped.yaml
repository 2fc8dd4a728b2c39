# A controller for one team's namespace. The operator's TENANT_NAMESPACES must list it. Beside a cluster-wide
# controller it needs an instanceID too.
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
