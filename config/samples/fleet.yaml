# Sums up the clusters whose namespaces on this hub have the label. Each runs "manager agent".
apiVersion: argoproj.io/v1alpha1
kind: RolloutFleet
metadata:
  name: production
spec:
  clusterSelector:
    matchLabels: {environment: production}
