# The keys and default values of version 2.41.0 of the argo-rollouts chart in argoproj/argo-helm.
apiVersionOverrides:
  ingress: ""
clusterInstall: true
containerSecurityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop:
    - ALL
  readOnlyRootFilesystem: true
  seccompProfile:
    type: RuntimeDefault
controller:
  affinity: {}
  albTagKeyResourceID: ""
  awsTargetGroupBindingAPIVersion: ""
  awsVerifyTargetGroup: false
  component: rollouts-controller
  containerPorts:
    healthz: 8080
    metrics: 8090
  createClusterRole: true
  createConfigmap: true
  deploymentAnnotations: {}
  deploymentLabels: {}
  extraArgs: []
  extraContainers: []
  extraEnv: []
  image:
    pullPolicy: IfNotPresent
    registry: quay.io
    repository: argoproj/argo-rollouts
    tag: ""
  initContainers: []
  lifecycle: {}
  livenessProbe:
    failureThreshold: 3
    httpGet:
      path: /healthz
      port: healthz
    initialDelaySeconds: 30
    periodSeconds: 20
    successThreshold: 1
    timeoutSeconds: 10
  logging:
    format: text
    kloglevel: "0"
    level: info
  metricProviderPlugins: []
  metrics:
    enabled: false
    service:
      annotations: {}
      port: 8090
      portName: metrics
    serviceMonitor:
      additionalAnnotations: {}
      additionalLabels: {}
      enabled: false
      metricRelabelings: []
      namespace: ""
      relabelings: []
      tlsConfig: {}
  nodeSelector: {}
  pdb:
    annotations: {}
    enabled: false
    labels: {}
    maxUnavailable: null
    minAvailable: null
  podAnnotations: {}
  podLabels: {}
  pprofAddress: ""
  priorityClassName: ""
  readinessProbe:
    failureThreshold: 3
    httpGet:
      path: /metrics
      port: metrics
    initialDelaySeconds: 15
    periodSeconds: 5
    successThreshold: 1
    timeoutSeconds: 4
  replicas: 2
  resources: {}
  selfServiceNotification: false
  stepPlugins: []
  terminationGracePeriodSeconds: 30
  tolerations: []
  topologySpreadConstraints: []
  trafficRouterPlugins: []
  volumeMounts: []
  volumes: []
crdAnnotations: {}
createClusterAggregateRoles: true
dashboard:
  affinity: {}
  component: rollouts-dashboard
  containerSecurityContext: {}
  createClusterRole: true
  deploymentAnnotations: {}
  deploymentLabels: {}
  enabled: false
  extraArgs: []
  extraEnv: []
  httproute:
    annotations: {}
    enabled: false
    hostnames: []
    labels: {}
    parentRefs: []
    rules:
    - matches:
      - path:
          type: PathPrefix
          value: /
  image:
    pullPolicy: IfNotPresent
    registry: quay.io
    repository: argoproj/kubectl-argo-rollouts
    tag: ""
  ingress:
    annotations: {}
    enabled: false
    extraPaths: []
    hosts: []
    ingressClassName: ""
    labels: {}
    pathType: Prefix
    paths:
    - /
    tls: []
  logging:
    kloglevel: "0"
    level: info
  nodeSelector: {}
  pdb:
    annotations: {}
    enabled: false
    labels: {}
    maxUnavailable: null
    minAvailable: null
  podAnnotations: {}
  podLabels: {}
  podSecurityContext:
    runAsNonRoot: true
  priorityClassName: ""
  readonly: false
  replicas: 1
  resources: {}
  rootPath: ""
  service:
    annotations: {}
    externalIPs: []
    labels: {}
    loadBalancerClass: ""
    loadBalancerIP: ""
    loadBalancerSourceRanges: []
    nodePort: null
    port: 3100
    portName: dashboard
    targetPort: 3100
    type: ClusterIP
  serviceAccount:
    annotations: {}
    create: true
    name: ""
  tolerations: []
  topologySpreadConstraints: []
  volumeMounts: []
  volumes: []
extraObjects: []
fullnameOverride: null
global:
  deploymentAnnotations: {}
  deploymentLabels: {}
  dnsConfig: {}
  revisionHistoryLimit: 10
imagePullSecrets: []
installCRDs: true
keepCRDs: true
kubeVersionOverride: ""
nameOverride: null
namespaceOverride: ""
notifications:
  configmap:
    create: true
  notifiers: {}
  secret:
    annotations: {}
    create: false
    items: {}
  subscriptions: []
  templates: {}
  triggers: {}
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
providerRBAC:
  additionalRules: []
  enabled: true
  providers:
    ambassador: true
    apisix: true
    awsAppMesh: true
    awsLoadBalancerController: true
    contour: true
    gatewayAPI: true
    glooPlatform: true
    istio: true
    smi: true
    traefik: true
serviceAccount:
  annotations: {}
  create: true
  name: ""
serviceAnnotations: {}
