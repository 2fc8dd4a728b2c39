# For a cluster that RolloutManagers on another one install on: an account, its role, and a token.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
  - account.yaml
