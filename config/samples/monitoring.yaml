# Metrics and alerts for the Prometheus Operator, and logs as JSON. Put in the labels that your Prometheus selects by.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: monitoring
  namespace: argo-rollouts
spec:
  logging:
    level: info
    format: json
  monitoring:
    serviceMonitor:
      enabled: true
      interval: 30s
      labels:
        release: prometheus
    alerts:
      enabled: true
      labels:
        release: prometheus
