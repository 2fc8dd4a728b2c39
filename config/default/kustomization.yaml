apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argo-rollouts-manager-system
namePrefix: argo-rollouts-manager-
labels:
  - pairs:
      app.kubernetes.io/name: argo-rollouts-manager
      app.kubernetes.io/part-of: argo-rollouts-manager
    includeTemplates: true
resources:
  - ../crd
  - ../rbac
  - ../manager
