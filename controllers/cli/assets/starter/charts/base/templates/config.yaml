{{- $plain := dict }}
{{- $secrets := dict "config" dict "secrets" dict "files" (.Values.secretFiles | default dict) }}
{{- range (.Values.configs).files }}
{{- /* fitout marks a file whose template read a secret. */}}
{{- if .secret }}
{{- $_ := set $secrets.config .dest (b64enc .value) }}
{{- else }}
{{- $_ := set $plain .dest .value }}
{{- end }}
{{- end }}
{{- range $name, $value := .Values.secrets }}
{{- $_ := set $secrets.secrets $name (b64enc $value) }}
{{- end }}

{{- if $plain }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}-config
  labels: {{ include "base.labels" . }}
data:
  {{- range $name, $value := $plain }}
  {{ quote $name }}: {{ quote $value }}
  {{- end }}
{{- end }}

{{- range $suffix, $data := $secrets }}
{{- if $data }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Values.name }}-{{ $suffix }}
  labels: {{ include "base.labels" $ }}
type: Opaque
data: {{ toJson $data }}
{{- end }}
{{- end }}
