apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
    control-plane: controller-manager
  name: argo-rollouts-manager-controller-manager
  namespace: argo-rollouts-manager-system
spec:
  replicas: 2
  selector:
    matchLabels:
      control-plane: controller-manager
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: manager
      labels:
        app.kubernetes.io/name: argo-rollouts-manager
        app.kubernetes.io/part-of: argo-rollouts-manager
        control-plane: controller-manager
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: argo-rollouts-manager
                  control-plane: controller-manager
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: argo-rollouts-manager
                  control-plane: controller-manager
              topologyKey: topology.kubernetes.io/zone
            weight: 50
      containers:
      - args:
        - --leader-elect
        - --health-probe-bind-address=:8081
        - --metrics-bind-address=:8443
        - --metrics-secure
        command:
        - /manager
        env:
        - name: CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES
          value: argo-rollouts
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: GOMEMLIMIT
          value: 100MiB
        - name: INSTALLED_BY
          value: manifests
        envFrom:
        - configMapRef:
            name: argo-rollouts-manager-settings
            optional: true
          prefix: _OVERRIDE_
        image: controller:latest
        imagePullPolicy: IfNotPresent
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          initialDelaySeconds: 15
          periodSeconds: 20
          timeoutSeconds: 5
        name: manager
        ports:
        - containerPort: 8443
          name: metrics
        - containerPort: 8081
          name: health
        - containerPort: 9443
          name: pin-webhook
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          limits:
            cpu: "1"
            memory: 128Mi
          requests:
            cpu: 10m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: argo-rollouts-manager-controller-manager
      terminationGracePeriodSeconds: 30
