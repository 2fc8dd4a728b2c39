apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argo-rollouts-manager-prometheus
  namespace: argo-rollouts-manager-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: argo-rollouts-manager-prometheus
subjects:
- kind: ServiceAccount
  name: prometheus-k8s
  namespace: monitoring
