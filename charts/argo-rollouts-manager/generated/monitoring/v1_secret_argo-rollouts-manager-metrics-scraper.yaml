apiVersion: v1
kind: Secret
metadata:
  annotations:
    kubernetes.io/service-account.name: argo-rollouts-manager-metrics-scraper
  name: argo-rollouts-manager-metrics-scraper
  namespace: argo-rollouts-manager-system
type: kubernetes.io/service-account-token
