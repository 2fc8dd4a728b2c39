apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "name" . }}
  {{ include "labels" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "name" . }}
  {{ include "labels" . }}
rules:
  - apiGroups: ["", apps, argoproj.io, batch, coordination.k8s.io, networking.k8s.io]
    resources: ["*"]
    verbs: ["*"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "name" . }}
  {{ include "labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "name" . }} }
subjects:
  - {kind: ServiceAccount, name: {{ include "name" . }}, namespace: {{ .Release.Namespace }} }
{{- range list "admin" "edit" "view" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "name" $ }}-aggregate-to-{{ . }}
  labels: {app.kubernetes.io/part-of: argo-rollouts, rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"}
rules:
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, list, watch]}
{{- end }}
