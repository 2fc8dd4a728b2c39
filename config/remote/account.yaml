apiVersion: v1
kind: ServiceAccount
metadata:
  name: argo-rollouts-manager-remote
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argo-rollouts-manager-remote
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argo-rollouts-manager-remote
subjects:
  - kind: ServiceAccount
    name: argo-rollouts-manager-remote
    namespace: kube-system
---
# Kubernetes fills in a token that does not expire. Deleting this Secret revokes it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: argo-rollouts-manager-remote
  namespace: kube-system
  annotations:
    kubernetes.io/service-account.name: argo-rollouts-manager-remote
