# One Argo Rollouts in each namespace that asks for it, and none for the whole cluster.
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
                  - name: NAMESPACE_SCOPED_ARGO_ROLLOUTS
                    value: "true"
                  - name: CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES
                    $patch: delete
