image:
  repository: controller
  # A tag, a digest, or TAG@DIGEST. Empty, it is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Which RolloutManagers are admitted. A comment's first word is the operator's variable.

# CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES, which also gets the release's namespace. These may hold an install that
# serves the whole cluster, so whoever may write a RolloutManager or start a pod in one controls the cluster.
# Write [] for none, since Helm 4 ignores a null in a parent chart.
clusterScopedNamespaces: [argo-rollouts]
# TENANT_NAMESPACES may hold an install that serves only its own namespace. ["*"] stands for all.
tenantNamespaces: []
# NAMESPACE_SCOPED_ARGO_ROLLOUTS admits only such installs, in every namespace, whatever the two lists say.
namespaceScoped: false
# REMOTE_CLUSTER_NAMESPACES may hold RolloutManagers that install on other clusters.
remoteClusterNamespaces: []

# What an install gets unless its RolloutManager says otherwise. An empty value leaves the operator's default.
defaults:
  # ARGO_ROLLOUTS_IMAGE is the controller's.
  image: ""
  # ARGO_ROLLOUTS_DASHBOARD_IMAGE, without a tag, follows each controller's version.
  dashboardImage: ""
  # OPERATOR_IMAGE runs the dashboard's login.
  loginImage: ""
  # IMAGE_PULL_POLICY applies to all three.
  imagePullPolicy: ""
  # OPENSHIFT_ROUTE_PLUGIN_LOCATION is a URL, or "none".
  openShiftRoutePluginLocation: ""

# HTTP_PROXY, HTTPS_PROXY and NO_PROXY apply to the operator and its installs, so list the API server in noProxy.
proxy:
  httpProxy: ""
  httpsProxy: ""
  noProxy: ""

# With more than one, the pods prefer different nodes and zones, and get a PodDisruptionBudget.
replicas: 1
# GOMEMLIMIT follows the memory limit.
resources:
  requests:
    cpu: 10m
    memory: 64Mi
  limits:
    cpu: "1"
    memory: 128Mi

# This is merged over kubernetes.io/os: linux.
nodeSelector: {}
tolerations: []
# A podAntiAffinity of yours replaces the chart's.
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

podLabels: {}
podAnnotations: {}
extraArgs: []
# A variable in this list replaces the chart's of the same name.
extraEnv: []

# A ServiceMonitor, alerts and a Grafana dashboard. They need the Prometheus Operator.
monitoring:
  enabled: false
  # These go on the ServiceMonitor and the PrometheusRule, for a Prometheus that selects by label.
  labels: {}
  # This account may find the operator's pods.
  prometheus:
    namespace: monitoring
    serviceAccount: prometheus-k8s
