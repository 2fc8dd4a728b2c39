# Takes over the Argo Rollouts that the Helm chart or install.yaml put in this namespace. For a chart
# with values of your own, manager convert writes the rest of the spec.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: adopt
  namespace: argo-rollouts
spec:
  adopt: true
