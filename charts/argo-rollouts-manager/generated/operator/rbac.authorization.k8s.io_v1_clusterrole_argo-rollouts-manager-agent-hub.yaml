apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
  name: argo-rollouts-manager-agent-hub
rules:
- apiGroups:
  - argoproj.io
  resources:
  - workloadreports
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - argo-rollouts-agent
  resources:
  - leases
  verbs:
  - create
  - get
  - patch
