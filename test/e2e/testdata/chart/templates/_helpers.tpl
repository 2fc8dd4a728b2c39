{{- define "name" -}}
{{ .Release.Name }}{{ if not (contains "argo-rollouts" .Release.Name) }}-argo-rollouts{{ end }}
{{- end }}

{{- define "selector" -}}
app.kubernetes.io/name: argo-rollouts, app.kubernetes.io/instance: {{ .Release.Name }}, app.kubernetes.io/component: rollouts-controller
{{- end }}

{{- define "labels" -}}
labels: { {{ include "selector" . }}, app.kubernetes.io/part-of: argo-rollouts, app.kubernetes.io/managed-by: Helm }
{{- end }}
