apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: argo-rollouts-manager
  namespace: argo-rollouts-manager-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: argo-rollouts-manager
      control-plane: controller-manager
  endpoints:
    - port: https
      scheme: https
      # A metric's own "namespace" label must not give way to that of the operator's pod.
      honorLabels: true
      authorization:
        credentials:
          name: argo-rollouts-manager-metrics-scraper
          key: token
      tlsConfig:
        # The certificate is self-signed at each start. With --metrics-cert-path, set ca and
        # serverName instead.
        insecureSkipVerify: true
