apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - disruption_budget.yaml
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: argo-rollouts-manager-controller-manager
        namespace: argo-rollouts-manager-system
      spec:
        replicas: 2
        template:
          spec:
            affinity:
              podAntiAffinity:
                # Preferred, so that a rolling update finds room on a cluster of two nodes.
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    podAffinityTerm:
                      topologyKey: kubernetes.io/hostname
                      labelSelector:
                        matchLabels:
                          app.kubernetes.io/name: argo-rollouts-manager
                          control-plane: controller-manager
                  - weight: 50
                    podAffinityTerm:
                      topologyKey: topology.kubernetes.io/zone
                      labelSelector:
                        matchLabels:
                          app.kubernetes.io/name: argo-rollouts-manager
                          control-plane: controller-manager
