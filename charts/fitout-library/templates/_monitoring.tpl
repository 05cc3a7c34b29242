{{- define "fitout.serviceMonitor" }}
{{- if .wants.serviceMonitor }}
---
apiVersion: v1
kind: Service
{{ include "fitout.metadata" . }}
spec:
  clusterIP: None
  selector: {{ toJson .selector }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "fitout.metadata" (merge (dict "extraLabels" .values.serviceMonitor.labels) (pick . "name" "namespace" "labels")) }}
spec:
  selector:
    matchLabels: {{ toJson .selector }}
  {{- /* The alerts and the dashboard tell releases apart by these. */}}
  podTargetLabels: {{ keys .selector | sortAlpha | toJson }}
  endpoints:
  - port: metrics
    {{- /* Else an object's namespace would be renamed exported_namespace. */}}
    honorLabels: true
    {{- with .values.serviceMonitor.interval }}
    interval: {{ . }}
    {{- end }}
{{- end }}
{{- end }}

{{- /* A controller that is scaled to nothing has no leader on purpose. */}}
{{- define "fitout.prometheusRule" }}
{{- if and .wants.prometheusRule (int .values.replicas) }}
{{- $settings := .values.prometheusRule }}
{{- $shared := (get .subcharts "fitout-library").Files.Get "monitoring/alerts.yaml" }}
{{- $release := printf "app_kubernetes_io_name=%q, app_kubernetes_io_instance=%q" .program .release }}
{{- $groups := list }}
{{- range $file := list $shared (.files.Get "files/alerts.yaml") }}
  {{- range $group := (fromYaml $file).groups }}
    {{- $rules := list }}
    {{- range $rule := $group.rules }}
      {{- $expr := $rule.expr | replace `fitout_leader{job=~".*"` (printf "fitout_leader{namespace=%q, %s" $.namespace $release) }}
      {{- $_ := set $rule "expr" (replace `job=~".*"` $release $expr) }}
      {{- if $rule.alert }}
        {{- $_ := set $rule "labels" (merge (dict) ($settings.alertLabels | default dict) ($rule.labels | default dict)) }}
        {{- if $settings.docsUrl }}
          {{- $page := regexReplaceAll "^.*docs/" $rule.annotations.runbook_url "" }}
          {{- $_ := set $rule.annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" $settings.docsUrl) $page) }}
        {{- end }}
      {{- end }}
      {{- if not (has $rule.alert ($settings.disabledAlerts | default list)) }}
        {{- $rules = append $rules $rule }}
      {{- end }}
    {{- end }}
    {{- $groups = append $groups (set $group "rules" $rules) }}
  {{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "fitout.metadata" (merge (dict "extraLabels" $settings.labels) (pick . "name" "namespace" "labels")) }}
spec:
  groups: {{- toYaml $groups | nindent 2 }}
{{- end }}
{{- end }}
