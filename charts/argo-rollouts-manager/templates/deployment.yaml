{{- $deployment := include "argo-rollouts-manager.load" (list . "operator/*_deployment_*") | fromYamlArray | first }}
{{- $_ := set $deployment.spec "replicas" (int .Values.replicas) }}

{{- /* The generated labels win, since selectors depend on them. */}}
{{- $metadata := $deployment.spec.template.metadata }}
{{- $_ := merge $metadata.labels (.Values.podLabels | default dict) }}
{{- $_ := mergeOverwrite $metadata.annotations (.Values.podAnnotations | default dict) }}

{{- $pod := $deployment.spec.template.spec }}
{{- $_ := mergeOverwrite $pod.nodeSelector (.Values.nodeSelector | default dict) }}
{{- $affinity := ternary $pod.affinity dict (gt (int .Values.replicas) 1) }}
{{- range $kind, $terms := .Values.affinity }}
{{- $_ := set $affinity $kind $terms }}
{{- end }}
{{- $_ := set $pod "affinity" $affinity }}
{{- if not $affinity }}
{{- $_ := unset $pod "affinity" }}
{{- end }}
{{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "tolerations" "topologySpreadConstraints" }}
{{- with $value }}
{{- $_ := set $pod $field . }}
{{- end }}
{{- end }}

{{- $container := first $pod.containers }}
{{- $_ := set $container "image" (include "argo-rollouts-manager.image" .) }}
{{- $_ := set $container "imagePullPolicy" .Values.image.pullPolicy }}
{{- $_ := set $container "resources" .Values.resources }}
{{- $_ := set $container "args" (concat $container.args (.Values.extraArgs | default list)) }}
{{- $_ := set $container "env" (include "argo-rollouts-manager.env" (list . $container.env) | fromYamlArray) }}
{{ toYaml $deployment }}
