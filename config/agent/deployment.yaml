apiVersion: apps/v1
kind: Deployment
metadata:
  name: argo-rollouts-agent
  namespace: argo-rollouts-agent
  labels:
    app.kubernetes.io/name: argo-rollouts-agent
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: argo-rollouts-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: argo-rollouts-agent
    spec:
      serviceAccountName: argo-rollouts-agent
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: hub
          secret:
            secretName: hub
      containers:
        - name: manager
          image: controller:latest
          imagePullPolicy: IfNotPresent
          command:
            - /manager
          args:
            - agent
            - --hub-kubeconfig=/etc/hub/kubeconfig
            - --cluster-name=$(CLUSTER_NAME)
            - --leader-elect
            - --health-probe-bind-address=:8081
            # They name no workload. --metrics-secure would need the right to create reviews.
            - --metrics-bind-address=:8080
          env:
            - name: CLUSTER_NAME
              valueFrom:
                secretKeyRef:
                  name: hub
                  key: cluster-name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            # Go does not know the container's memory limit. Change the two together.
            - name: GOMEMLIMIT
              value: 100MiB
          volumeMounts:
            # The whole directory, since a subPath would not follow the Secret.
            - name: hub
              mountPath: /etc/hub
              readOnly: true
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 10m
              memory: 48Mi
            limits:
              cpu: "1"
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          terminationMessagePolicy: FallbackToLogsOnError
