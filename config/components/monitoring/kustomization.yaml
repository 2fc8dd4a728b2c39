apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service_monitor.yaml
  - alerts.yaml
  - scraper.yaml
  - discovery.yaml
configMapGenerator:
  - name: argo-rollouts-manager-fleet-dashboard
    namespace: argo-rollouts-manager-system
    files: [fleet-dashboard.json]
    options:
      disableNameSuffixHash: true
      # Grafana's sidecar loads the ConfigMaps that have this label.
      labels: {grafana_dashboard: "1"}
