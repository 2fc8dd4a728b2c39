apiVersion: v1
kind: Namespace
metadata:
  name: argo-rollouts-agent
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argo-rollouts-agent
  namespace: argo-rollouts-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argo-rollouts-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argo-rollouts-agent
subjects:
  - kind: ServiceAccount
    name: argo-rollouts-agent
    namespace: argo-rollouts-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argo-rollouts-agent-leader
  namespace: argo-rollouts-agent
rules:
  # RBAC cannot limit a create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [argo-rollouts-agent-leader]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argo-rollouts-agent-leader
  namespace: argo-rollouts-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: argo-rollouts-agent-leader
subjects:
  - kind: ServiceAccount
    name: argo-rollouts-agent
    namespace: argo-rollouts-agent
