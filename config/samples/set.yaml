# Installs on every cluster that has joined in this namespace, and takes each change through staging before production.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManagerSet
metadata:
  name: all
  namespace: fleet
spec:
  clusterSelector:
    matchLabels: {rolloutmanager.argoproj.io/cluster: "true"}
  targetNamespace: argo-rollouts
  template:
    spec: {version: v1.10.2}
  waves:
    - name: staging
      selector:
        matchLabels: {env: staging}
      soak: 10m
    - name: production
      selector:
        matchLabels: {env: production}
      maxConcurrent: 3
