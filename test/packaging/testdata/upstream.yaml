# A stand-in for what argoproj-labs' config/default holds beside Argo Rollouts' CRDs. Its kinds, names
# and immutable fields are the real ones, as only those decide what a switch keeps.
apiVersion: v1
kind: Namespace
metadata: {name: argo-rollouts-manager-system}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rolloutmanagers.argoproj.io}
spec:
  group: argoproj.io
  names: {kind: RolloutManager, plural: rolloutmanagers}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: argo-rollouts-manager-controller-manager, namespace: argo-rollouts-manager-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argo-rollouts-manager-controller-manager, namespace: argo-rollouts-manager-system}
spec:
  selector: {matchLabels: {control-plane: controller-manager}}
  template:
    metadata: {labels: {control-plane: controller-manager}}
    spec: {containers: [{name: manager, image: registry.test/upstream}]}
---
apiVersion: v1
kind: Service
metadata: {name: argo-rollouts-manager-controller-manager-metrics-service, namespace: argo-rollouts-manager-system}
spec: {ports: [{name: metrics, port: 8443}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: argo-rollouts-manager-manager-role}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: argo-rollouts-manager-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argo-rollouts-manager-manager-role}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: argo-rollouts-manager-metrics-role}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: argo-rollouts-manager-metrics-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argo-rollouts-manager-metrics-role}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: argo-rollouts-manager-leader-election-role, namespace: argo-rollouts-manager-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: argo-rollouts-manager-leader-election-rolebinding, namespace: argo-rollouts-manager-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argo-rollouts-manager-leader-election-role}
