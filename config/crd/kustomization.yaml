apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/argoproj.io_rolloutmanagers.yaml
  - bases/argoproj.io_rolloutmanagersets.yaml
  - bases/argoproj.io_rollouttriggers.yaml
  - bases/argoproj.io_rolloutfleets.yaml
  - bases/argoproj.io_workloadreports.yaml
