# What "make bundle" hands to hack/bundle.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- clusterserviceversion.yaml
- ../default
- ../samples
- ../scorecard
# The order of the samples is that of the examples.
sortOptions:
  order: fifo
