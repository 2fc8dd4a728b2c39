# The scrape has an account of its own, so that the token it sends is good for metrics alone.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argo-rollouts-manager-metrics-scraper
  namespace: argo-rollouts-manager-system
---
apiVersion: v1
kind: Secret
metadata:
  name: argo-rollouts-manager-metrics-scraper
  namespace: argo-rollouts-manager-system
  annotations:
    kubernetes.io/service-account.name: argo-rollouts-manager-metrics-scraper
type: kubernetes.io/service-account-token
---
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
