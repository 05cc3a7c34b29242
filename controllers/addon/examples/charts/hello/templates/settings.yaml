apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  GREETING: {{ .Values.greeting | quote }}
  KUBERNETES: {{ .Capabilities.KubeVersion.Version | quote }}
{{- with .Values.token }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}
stringData:
  TOKEN: {{ . | quote }}
{{- end }}
