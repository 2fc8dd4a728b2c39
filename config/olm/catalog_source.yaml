apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: argo-rollouts-manager
  namespace: argo-rollouts-manager-system
spec:
  displayName: Argo Rollouts Manager
  sourceType: grpc
  image: registry.example.com/argo-rollouts-manager-catalog:latest
  grpcPodConfig:
    securityContextConfig: restricted
  updateStrategy:
    registryPoll:
      interval: 30m
