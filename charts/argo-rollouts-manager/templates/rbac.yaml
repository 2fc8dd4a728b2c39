{{- range include "argo-rollouts-manager.load" (list . "operator/{rbac.,v1_serviceaccount_}*") | fromYamlArray }}
---
{{ toYaml . }}
{{- end }}
