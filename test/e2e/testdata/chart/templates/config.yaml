apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-rollouts-config
  {{ include "labels" . }}
{{- with .Values.notifications }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-rollouts-notification-configmap
  {{ include "labels" $ }}
data: {{ merge (dict "subscriptions" (toYaml .subscriptions)) .notifiers .templates .triggers | toJson }}
{{- if .secret.create }}
---
apiVersion: v1
kind: Secret
metadata:
  name: argo-rollouts-notification-secret
  {{ include "labels" $ }}
stringData: {{ toJson .secret.items }}
{{- end }}
{{- end }}
