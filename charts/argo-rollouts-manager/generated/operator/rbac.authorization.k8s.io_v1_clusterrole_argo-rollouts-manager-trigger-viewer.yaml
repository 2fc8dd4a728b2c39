apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: argo-rollouts-manager-trigger-viewer
rules:
- apiGroups:
  - argoproj.io
  resources:
  - rollouttriggers
  verbs:
  - get
  - list
  - watch
