apiVersion: v1
kind: ServiceAccount
metadata:
  name: argo-rollouts-manager-metrics-scraper
  namespace: argo-rollouts-manager-system
