{{- range $index, $spec := prepend (.Values.workers | default list) .Values }}
{{- $name := ternary (quote $.Values.name) (include "base.childName" (list $ $spec.name)) (eq $index 0) }}
{{- $component := ternary "main" (print "worker-" $spec.name) (eq $index 0) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{ include "base.versionedLabels" $ }}
spec:
  {{- if not $spec.autoScaling }}
  replicas: {{ hasKey $spec "replicaCount" | ternary $spec.replicaCount 1 | int }}
  {{- end }}
  {{- with $.Values.rollingUpdate }}
  strategy:
    rollingUpdate: {{ toJson . }}
  {{- end }}
  selector:
    matchLabels: {{ include "base.selector" (list $ $component) }}
  template:
    {{- include "base.pod" (dict "root" $ "spec" $spec "component" $component) | nindent 4 }}
{{- with $spec.autoScaling }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{ include "base.versionedLabels" $ }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
