# One Argo Rollouts for the whole cluster. Whoever may write a RolloutManager in one of these
# comma-separated namespaces controls the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../default
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: argo-rollouts-manager-controller-manager
        namespace: argo-rollouts-manager-system
      spec:
        template:
          spec:
            containers:
              - name: manager
                env:
                  - name: CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES
                    value: argo-rollouts
