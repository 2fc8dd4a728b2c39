# With no target namespaces, this selects the install mode AllNamespaces.
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: argo-rollouts-manager
  namespace: argo-rollouts-manager-system
spec: {}
