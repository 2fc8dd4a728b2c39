# On another cluster: a namespace of its own, and annotations in place of owner references.
# The operator's proxy stays at home.
environment: {HTTPS_PROXY: "http://proxy.example.com"}
spec:
  hostCluster: {secretRef: {name: prod-eu}, namespace: elsewhere}
  additionalMetadata:
    labels: {pod-security.kubernetes.io/enforce: privileged}
