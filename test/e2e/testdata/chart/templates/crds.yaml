{{- if .Values.installCRDs }}
{{- range $path, $spec := .Files.Glob "definitions/*" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ base $path }}
  labels: {app.kubernetes.io/name: argo-rollouts, app.kubernetes.io/part-of: argo-rollouts}
  {{- if $.Values.keepCRDs }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec: {{ toString $spec }}
{{- end }}
{{- end }}
