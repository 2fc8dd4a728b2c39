{{/*
The objects come from generated/, which "make chart" builds from config/. The templates change only what a value sets.
The names are fixed, so that Helm refuses a second operator on one cluster.
All charts of a release share their named templates, so these start with the chart's name.
*/}}

{{/* load takes the root context and a pattern. It gives the matching objects as a YAML list. */}}
{{- define "argo-rollouts-manager.load" -}}
{{- $root := first . }}
{{- $namespace := printf "namespace: %q" $root.Release.Namespace }}
{{- $objects := list }}
{{- range $path, $content := $root.Files.Glob (print "generated/" (last .)) }}
{{- $objects = toString $content | replace "namespace: argo-rollouts-manager-system" $namespace | fromYaml | append $objects }}
{{- end }}
{{- toYaml $objects }}
{{- end }}

{{- define "argo-rollouts-manager.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
{{- print .Values.image.repository (ternary "@" ":" (hasPrefix "sha256:" $tag)) $tag }}
{{- end }}

{{/* goMemLimit takes a memory limit, and keeps the ratio of config/manager: 100MiB of 128Mi. */}}
{{- define "argo-rollouts-manager.goMemLimit" -}}
{{- $bytesPer := dict "M" 1000000 "G" 1000000000 "Mi" 1048576 "Gi" 1073741824 }}
{{- $bytes := mulf (regexFind "^[0-9.]+" .) (get $bytesPer (regexFind "[A-Za-z]+$" .)) | int64 }}
{{- div (mul $bytes 100) (mul 128 1048576) }}MiB
{{- end }}

{{/* variables gives the variables that follow from the values, as a YAML mapping. An empty one is unset. */}}
{{- define "argo-rollouts-manager.variables" -}}
{{- $clusterScoped := prepend (.Values.clusterScopedNamespaces | default list) .Release.Namespace | uniq }}
{{- $tenants := .Values.tenantNamespaces | default list }}
{{- $defaults := .Values.defaults | default dict }}
{{- $proxy := .Values.proxy | default dict }}
{{- $memory := dig "limits" "memory" "" (.Values.resources | default dict) }}
INSTALLED_BY: chart
CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES: {{ join "," $clusterScoped | toJson }}
TENANT_NAMESPACES: {{ ternary "*" (join "," $tenants) (has "*" $tenants) | toJson }}
NAMESPACE_SCOPED_ARGO_ROLLOUTS: {{ if .Values.namespaceScoped }}"true"{{ end }}
REMOTE_CLUSTER_NAMESPACES: {{ join "," .Values.remoteClusterNamespaces | toJson }}
ARGO_ROLLOUTS_IMAGE: {{ toJson $defaults.image }}
ARGO_ROLLOUTS_DASHBOARD_IMAGE: {{ toJson $defaults.dashboardImage }}
OPERATOR_IMAGE: {{ toJson $defaults.loginImage }}
IMAGE_PULL_POLICY: {{ toJson $defaults.imagePullPolicy }}
OPENSHIFT_ROUTE_PLUGIN_LOCATION: {{ toJson $defaults.openShiftRoutePluginLocation }}
HTTP_PROXY: {{ toJson $proxy.httpProxy }}
HTTPS_PROXY: {{ toJson $proxy.httpsProxy }}
NO_PROXY: {{ toJson $proxy.noProxy }}
GOMEMLIMIT: {{ with $memory }}{{ include "argo-rollouts-manager.goMemLimit" . }}{{ end }}
{{- end }}

{{/* env takes the root context and the generated container's variables. It gives a YAML list. */}}
{{- define "argo-rollouts-manager.env" -}}
{{- $root := first . }}
{{- $byName := dict }}
{{- range last . }}
{{- $_ := set $byName .name . }}
{{- end }}
{{- range $name, $value := include "argo-rollouts-manager.variables" $root | fromYaml }}
{{- $_ := unset $byName $name }}
{{- with $value }}
{{- /* The kubelet would turn "$$" in a password into "$", and expand "$(NAME)". */}}
{{- $_ := set $byName $name (dict "name" $name "value" (replace "$" "$$" .)) }}
{{- end }}
{{- end }}
{{- range $root.Values.extraEnv }}
{{- $_ := unset $byName .name }}
{{- end }}
{{- $env := list }}
{{- range $byName }}
{{- $env = append $env . }}
{{- end }}
{{- toYaml (concat $env ($root.Values.extraEnv | default list)) }}
{{- end }}
