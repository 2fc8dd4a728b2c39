# What a cluster's agent needs on the hub. Bind it with a RoleBinding in that cluster's namespace, and never cluster-wide.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agent-hub
rules:
  - apiGroups: [argoproj.io]
    resources: [workloadreports]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [argo-rollouts-agent]
    verbs: [create, get, patch]
