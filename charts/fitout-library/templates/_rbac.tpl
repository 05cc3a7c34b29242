{{- define "fitout.rbac" }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "fitout.metadata" . }}
  {{- with .values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- range $kind, $rules := .files.Get "files/rbac.yaml" | fromYaml }}
{{- /* Releases of one name in two namespaces must not share what is cluster-wide. */}}
{{- $metadata := dict "name" (printf "%s.%s" $.name $.namespace) "labels" $.labels }}
{{- if eq $kind "Role" }}
  {{- $metadata = dict "name" $.name "namespace" $.namespace "labels" $.labels }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 0 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $metadata.name }}
subjects:
- kind: ServiceAccount
  name: {{ $.name }}
  namespace: {{ quote $.namespace }}
{{- end }}
{{- end }}
