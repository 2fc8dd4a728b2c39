{{- if gt (int .Values.replicas) 1 }}
{{ include "manager.load" (list . "operator/*_poddisruptionbudget_*") | fromYamlArray | first | toYaml }}
{{- end }}
