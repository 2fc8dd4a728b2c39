{{- if gt (int .Values.replicas) 1 }}
{{ include "argo-rollouts-manager.load" (list . "operator/*_poddisruptionbudget_*") | fromYamlArray | first | toYaml }}
{{- end }}
