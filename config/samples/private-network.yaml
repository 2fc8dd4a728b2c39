# An image from a private registry, and a private CA for plugin downloads and metric providers.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: private-network
  namespace: argo-rollouts
spec:
  image: registry.example.com/argoproj/argo-rollouts
  imagePullSecrets:
  - name: registry
  trustedCA:
    name: company-roots
    key: ca-bundle.crt
