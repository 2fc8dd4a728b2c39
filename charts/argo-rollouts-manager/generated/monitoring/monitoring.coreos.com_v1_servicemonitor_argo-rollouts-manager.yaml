apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: argo-rollouts-manager
  namespace: argo-rollouts-manager-system
spec:
  endpoints:
  - authorization:
      credentials:
        key: token
        name: argo-rollouts-manager-metrics-scraper
    honorLabels: true
    port: https
    scheme: https
    tlsConfig:
      insecureSkipVerify: true
  selector:
    matchLabels:
      app.kubernetes.io/name: argo-rollouts-manager
      control-plane: controller-manager
