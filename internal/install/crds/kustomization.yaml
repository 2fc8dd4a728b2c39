# This lets config/components/from-upstream list the embedded CRDs without a second copy.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - analysisruns.argoproj.io.yaml
  - analysistemplates.argoproj.io.yaml
  - clusteranalysistemplates.argoproj.io.yaml
  - experiments.argoproj.io.yaml
  - rollouts.argoproj.io.yaml
