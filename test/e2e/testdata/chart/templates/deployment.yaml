apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "name" . }}
  {{ include "labels" . }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels: { {{ include "selector" . }} }
  template:
    metadata:
      labels: { {{ include "selector" . }} }
    spec:
      serviceAccountName: {{ include "name" . }}
      securityContext: {runAsNonRoot: true}
      containers:
        - name: argo-rollouts
          {{- with .Values.controller.image }}
          image: {{ .registry }}/{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}
          {{- end }}
          args: [--healthzPort=8080, --metricsport=8090, --loglevel=info, --leader-elect]
          ports:
            - {name: metrics, containerPort: 8090}
            - {name: healthz, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 4
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
