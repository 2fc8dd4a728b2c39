# Every field at once, on OpenShift with monitoring, behind a proxy.
environment:
  HTTPS_PROXY: http://user:pa$$word@proxy.example.com:3128
  NO_PROXY: .svc
facts:
  ServiceMonitors: true
  Routes: true
spec:
  image: registry.example.com:5000/argo-rollouts
  version: v1.9.1
  imagePullPolicy: Always
  ha:
    enabled: true
    disruptionBudget: {minAvailable: 50%, labels: {budget: only}}
  deploymentMetadata:
    annotations: {deployment: only, deployment.kubernetes.io/revision: not-this}
  monitoring:
    service: {annotations: {prometheus.io/scrape: "true"}}
    serviceMonitor:
      annotations: {monitor: only}
      relabelings: [{targetLabel: cluster, replacement: ""}]
      metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: go_.*}]
  extraCommandArgs: [--loglevel, debug, --loglevel, warn]
  env:
    - {name: B, value: first}
    - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: B, value: last}
    - {name: no_proxy, value: .cluster.local}
  controllerResources:
    requests: {cpu: "0.5"}
    limits: {memory: 1024Mi}
  nodePlacement:
    nodeSelector: {pool: platform}
    tolerations: [{key: platform, operator: Exists}]
  additionalMetadata:
    labels:
      team: platform
      app.kubernetes.io/name: not-this
      rbac.authorization.k8s.io/aggregate-to-view: "true"
    annotations:
      contact: platform@example.com
      rolloutmanager.argoproj.io/owner-uid: not-this
  plugins:
    trafficManagement:
      - {name: example/router, location: "https://example.com/router"}
      - {name: example/router, location: "https://example.com/ignored"}
    metric:
      - name: example/metric
        location: "https://example.com/metric?a=b #c"
        sha256: "1234567890123456789012345678901234567890123456789012345678901234"
