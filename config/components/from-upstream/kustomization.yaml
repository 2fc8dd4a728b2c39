apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../../internal/install/crds
  - policy.yaml
patches:
  - target:
      kind: CustomResourceDefinition
      name: (analysisruns|analysistemplates|clusteranalysistemplates|experiments|rollouts)\.argoproj\.io
    # The target chooses the objects, so the name in the patch is ignored.
    patch: |-
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: ignored
        labels:
          # The operator adds later releases' fields only to CRDs with this label.
          rolloutmanager.argoproj.io/managed: "true"
        annotations:
          # These three keep each tool from pruning the CRDs when this component is dropped.
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          helm.sh/resource-policy: keep
          kustomize.toolkit.fluxcd.io/prune: disabled
          # Without this one, Argo CD would report the application as out of sync from then on.
          argocd.argoproj.io/compare-options: IgnoreExtraneous
