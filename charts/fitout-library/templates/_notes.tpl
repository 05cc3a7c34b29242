{{- /* One controller's notes. */}}
{{- define "fitout.notes" }}
{{- $chart := include "fitout.settings" . | fromJson }}
{{- $chart.program }} is installed. Wait for it, then list its objects:

  kubectl -n {{ $chart.namespace }} rollout status deployment/{{ $chart.name }}
  kubectl get -A {{ index .Chart.Annotations "fitout.dev/resources" }}
{{- with $chart.values.selector }}

This shard takes only the objects that match: {{ . }}
No other release of {{ $chart.program }} may match them too.
{{- end }}
{{- if not $chart.values.crds.install }}

crds.install is off: it stays unready until another release installs its CRDs.
{{- end }}
{{- include "fitout.advice" (dict "charts" (list $chart) "prefix" "") }}
{{- end }}

{{- /* What is worth saying once of a list of controllers' settings. */}}
{{- define "fitout.advice" }}
{{- $local := list }}
{{- $annotated := false }}
{{- range .charts }}
  {{- if not .values.image.registry }}{{ $local = append $local .image }}{{ end }}
  {{- if not .wants.serviceMonitor }}{{ $annotated = true }}{{ end }}
{{- end }}
{{- with $local }}

{{ $.prefix }}image.registry is not set, so images such as {{ first . }} must already be on the nodes.
Load them there and set {{ $.prefix }}image.tag, or run `cargo xtask images --push REGISTRY` and set the registry.
{{- end }}
{{- if $annotated }}

There is no ServiceMonitor, so the pods carry prometheus.io/scrape annotations.
After installing the Prometheus operator, upgrade this release to get one, and the alerts.
{{- end }}
{{- end }}
