# A cluster-scoped install in the shape that a v0.0.x operator leaves, for a RolloutManager with the
# additional label team=platform and the variable LEGACY. The spec creates these as the Update manager
# "manager", and adds the owner references and the base role's rules.
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    name: argo-rollouts
    labels: &labels
      app.kubernetes.io/name: argo-rollouts
      app.kubernetes.io/part-of: argo-rollouts
      app.kubernetes.io/component: argo-rollouts
      team: platform
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: argo-rollouts, labels: *labels}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: argo-rollouts, labels: *labels}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argo-rollouts}
  subjects:
    - {kind: ServiceAccount, name: argo-rollouts, namespace: $NAMESPACE}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: argo-rollouts-config, labels: *labels}
  data:
    # Any file will do as a plugin that is never run.
    trafficRouterPlugins: |
      - name: argoproj-labs/openshift
        location: file:///etc/hosts
    metricProviderPlugins: |
      []
- apiVersion: v1
  kind: Secret
  metadata: {name: argo-rollouts-notification-secret, labels: *labels}
  stringData: {slack-token: kept}
- apiVersion: v1
  kind: Service
  metadata: {name: argo-rollouts-metrics, labels: *labels}
  spec:
    selector: {app.kubernetes.io/name: argo-rollouts}
    ports: [{name: metrics, port: 8090}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: argo-rollouts, labels: *labels}
  spec:
    selector:
      matchLabels: &selected {app.kubernetes.io/name: argo-rollouts, team: platform}
    template:
      metadata: {labels: *selected}
      spec:
        serviceAccountName: argo-rollouts
        securityContext: {runAsNonRoot: true}
        containers:
          - name: argo-rollouts
            image: quay.io/argoproj/argo-rollouts:v1.9.0
            env: [{name: LEGACY, value: "1"}]
            ports: [{name: healthz, containerPort: 8080}, {name: metrics, containerPort: 8090}]
            readinessProbe:
              httpGet: {path: /metrics, port: metrics}
              periodSeconds: 2
            securityContext:
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
              seccompProfile: {type: RuntimeDefault}
            volumeMounts: [{name: plugin-bin, mountPath: /home/argo-rollouts/plugin-bin}]
        volumes: [{name: plugin-bin, emptyDir: {}}]
