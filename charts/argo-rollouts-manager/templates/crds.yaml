{{- /* Helm would never upgrade them from a folder crds/. Deleting them would delete every install. */}}
{{- range include "argo-rollouts-manager.load" (list . "operator/*_customresourcedefinition_*") | fromYamlArray }}
{{- $_ := set .metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml . }}
{{- end }}
