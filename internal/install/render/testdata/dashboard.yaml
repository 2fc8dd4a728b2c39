# A dashboard that can write, exposed in every way, with monitoring.
facts:
  ServiceMonitors: true
  PrometheusRules: true
  HTTPRoutes: true
  Routes: true
  SessionKey: what the operator made up
spec:
  rbac: {providers: []}
  monitoring:
    serviceMonitor: {interval: 15s, labels: {release: prometheus}}
    alerts: {enabled: true, labels: {release: prometheus}}
  dashboard:
    enabled: true
    readOnly: false
    replicas: 2
    deploymentMetadata: {labels: {deployment: only}}
    login:
      mode: OIDC
      image: example.com/manager:v1
      oidc: {issuer: "https://id.example.com", clientID: $(rollouts), clientSecretRef: {name: sso}}
    service:
      type: LoadBalancer
      port: 80
      loadBalancerIP: 192.0.2.1
      externalIPs: [192.0.2.2]
      loadBalancerClass: example.com/inner
      loadBalancerSourceRanges: [10.0.0.0/8]
      annotations: {example.com/scheme: internal}
    resources: {limits: {memory: 128Mi}}
    podTemplate: {spec: {priorityClassName: low}}
    ingress:
      ingressClassName: nginx
      hosts: [rollouts.example.com, "*"]
      paths: [/rollouts]
      extraPaths: [{path: /*, pathType: ImplementationSpecific, backend: {service: {name: redirect, port: {name: use-annotation}}}}]
      annotations: {nginx.ingress.kubernetes.io/auth-url: "https://login.example.com"}
      tls: [{hosts: [rollouts.example.com], secretName: rollouts-tls}]
    httpRoute:
      parentRefs: [{name: internal, namespace: gateways, sectionName: https}]
      hostnames: [rollouts.example.com]
      rules: [{matches: [{path: {type: PathPrefix, value: /rollouts}}], timeouts: {request: 0s}}]
    route: {}
