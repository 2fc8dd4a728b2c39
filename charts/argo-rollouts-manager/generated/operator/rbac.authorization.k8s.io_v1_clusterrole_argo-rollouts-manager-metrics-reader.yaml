apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
  name: argo-rollouts-manager-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
