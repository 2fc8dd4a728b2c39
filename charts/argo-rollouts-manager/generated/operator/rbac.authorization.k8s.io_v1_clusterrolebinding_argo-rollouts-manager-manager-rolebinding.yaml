apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
  name: argo-rollouts-manager-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argo-rollouts-manager-manager-role
subjects:
- kind: ServiceAccount
  name: argo-rollouts-manager-controller-manager
  namespace: argo-rollouts-manager-system
