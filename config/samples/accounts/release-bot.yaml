# The account of the sample triggers. Apply it in the namespace of their Rollouts.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: release-bot
  annotations:
    rolloutmanager.argoproj.io/allow-triggers: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: release-bot
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, watch, delete]
  # This is for the exit code and termination message of a Job that fails.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [create, get, watch, delete]
  - apiGroups: [argoproj.io]
    resources: [rollouts/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: release-bot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: release-bot}
subjects:
  - {kind: ServiceAccount, name: release-bot}
