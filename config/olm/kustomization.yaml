# Subscribes to the operator. Name your catalog's image in catalog_source.yaml first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- catalog_source.yaml
- operator_group.yaml
- subscription.yaml
