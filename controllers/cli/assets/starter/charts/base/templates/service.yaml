{{- range $index, $spec := prepend (.Values.workers | default list) .Values }}
{{- if or $spec.httpPort $spec.ports }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ ternary (quote $.Values.name) (include "base.childName" (list $ $spec.name)) (eq $index 0) }}
  labels: {{ include "base.versionedLabels" $ }}
  {{- with $spec.serviceAnnotations }}
  annotations:
    {{- range $key, $value := . }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
  {{- end }}
spec:
  selector: {{ include "base.selector" (list $ (ternary "main" (print "worker-" $spec.name) (eq $index 0))) }}
  ports:
  {{- if $spec.httpPort }}
  - {name: http, port: 80, targetPort: http, protocol: TCP}
  {{- end }}
  {{- range $spec.ports }}
  - {name: {{ quote .name }}, port: {{ int .servicePort }}, targetPort: {{ int .port }}, protocol: {{ .protocol }}}
  {{- end }}
{{- end }}
{{- end }}
