{{/* Every value is written with toJson or quote, so that text stays text whatever it looks like. */}}

{{/* Labels without the version, for objects that need not change with it. */}}
{{- define "base.labels" -}}
{{- $own := dict "app.kubernetes.io/name" .Values.name "app.kubernetes.io/managed-by" "fitout" -}}
{{- toJson (merge $own (.Values.labels | default dict)) -}}
{{- end }}

{{- define "base.versionedLabels" -}}
{{- toJson (set (include "base.labels" . | fromJson) "app.kubernetes.io/version" .Values.version) -}}
{{- end }}

{{/* Picks the pods of one workload. Takes (list $ COMPONENT). */}}
{{- define "base.selector" -}}
{{- toJson (dict "app.kubernetes.io/name" (first .).Values.name "app.kubernetes.io/component" (last .)) -}}
{{- end }}

{{/* A worker's or cron job's objects start with the service's name, so that services cannot clash. Takes (list $ NAME). */}}
{{- define "base.childName" -}}
{{- $prefix := printf "%s-" (first .).Values.name -}}
{{- printf "%s%s" $prefix (trimPrefix $prefix (last .)) | quote -}}
{{- end }}
