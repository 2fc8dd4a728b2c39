# A tenant with a read-only dashboard, after adopting the chart's Deployment.
facts:
  Selector:
    app.kubernetes.io/name: argo-rollouts
    app.kubernetes.io/instance: argo-rollouts
    app.kubernetes.io/component: rollouts-controller
spec:
  adopt: true
  namespaceScoped: true
  version: v1.9.0
  ha: {enabled: true}
  dashboard: {enabled: true, image: "example.com/dashboard:v1.9.1"}
