# Takes over the Argo Rollouts that the Helm chart or install.yaml put in this namespace. For a Helm
# release, manager adopt writes the whole spec and also retires the release.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: adopt
  namespace: argo-rollouts
spec:
  adopt: true
