# For a cluster that reports to a hub. It needs the Secret "hub"; see docs/fleet.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/part-of: argo-rollouts-manager
    includeTemplates: true
resources:
  - account.yaml
  - role.yaml
  - deployment.yaml
