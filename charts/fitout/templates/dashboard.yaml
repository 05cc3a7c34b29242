{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict "app.kubernetes.io/part-of" "fitout") (.Values.dashboard.labels | default dict) | toJson }}
data:
  fitout.json: {{ .Files.Get "dashboard.json" | toJson }}
{{- end }}
