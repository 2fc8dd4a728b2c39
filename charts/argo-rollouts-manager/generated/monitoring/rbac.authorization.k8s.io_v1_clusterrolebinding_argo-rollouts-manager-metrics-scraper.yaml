apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argo-rollouts-manager-metrics-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argo-rollouts-manager-metrics-reader
subjects:
- kind: ServiceAccount
  name: argo-rollouts-manager-metrics-scraper
  namespace: argo-rollouts-manager-system
