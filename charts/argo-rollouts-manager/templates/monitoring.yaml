{{- $monitoring := .Values.monitoring | default dict }}
{{- if $monitoring.enabled }}
{{- range include "argo-rollouts-manager.load" (list . "monitoring/*") | fromYamlArray }}
{{- if and (hasPrefix "monitoring.coreos.com/" .apiVersion) $monitoring.labels }}
{{- $_ := set .metadata "labels" (merge dict $monitoring.labels (.metadata.labels | default dict)) }}
{{- else if eq .kind "RoleBinding" }}
{{- $prometheus := required "monitoring.prometheus must name the namespace and serviceAccount of a Prometheus" $monitoring.prometheus }}
{{- $_ := set (first .subjects) "namespace" $prometheus.namespace }}
{{- $_ := set (first .subjects) "name" $prometheus.serviceAccount }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
