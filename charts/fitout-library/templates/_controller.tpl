{{- /* All that a controller's chart installs. What sets it apart is in its files/ folder. */}}
{{- define "fitout.controller" }}
{{- $chart := include "fitout.settings" . | fromJson | merge (dict "files" .Files "subcharts" .Subcharts) }}
{{- if $chart.values.crds.install }}
{{- /* Read as a file, because descriptions may hold template braces. */}}
{{ .Files.Get "files/crds.yaml" }}
{{ .Files.Get "files/policies.yaml" }}
{{- end }}
{{- include "fitout.rbac" $chart }}
{{- include "fitout.deployment" $chart }}
{{- include "fitout.disruptionBudget" $chart }}
{{- include "fitout.serviceMonitor" $chart }}
{{- include "fitout.prometheusRule" $chart }}
{{- end }}

{{- /* The names and values that the other templates work from, as JSON. */}}
{{- define "fitout.settings" }}
{{- /* Not .Chart.Name, which the umbrella's aliases change. */}}
{{- $program := index .Chart.Annotations "fitout.dev/program" }}

{{- /* A shard is a release, so the release is part of every name. */}}
{{- $name := printf "%s-%s" $program .Release.Name }}
{{- if eq .Release.Name "fitout" }}
  {{- $name = $program }}
{{- else if hasPrefix $program .Release.Name }}
  {{- $name = .Release.Name }}
{{- end }}
{{- if or (gt (len $name) 63) (contains "." $name) }}
  {{- $name = printf "%s-%s" ($name | replace "." "-" | trunc 54 | trimSuffix "-") (sha256sum $name | trunc 8) }}
{{- end }}

{{- $global := pick (.Values.global | default dict) "image" "imagePullSecrets" "hubName" "adminNamespaces"
      "allowKubeconfigExec" "extraEnv" "nodeSelector" "tolerations" "priorityClassName" "podLabels" "podAnnotations"
      "serviceMonitor" "prometheusRule" "credentialPlugins" "serviceAccount" }}
{{- $values := merge (toJson .Values | fromJson) (deepCopy $global) }}

{{- /* A packaged chart knows where its image was published, and its digest. Another tag is another image. */}}
{{- $image := $values.image }}
{{- $_ := set $image "registry" ($image.registry | default (index .Chart.Annotations "fitout.dev/image-registry")) }}
{{- if not $image.tag }}
  {{- $_ := set $image "digest" ($image.digest | default (index .Chart.Annotations "fitout.dev/image-digest")) }}
{{- end }}
{{- $reference := printf "%s/%s:%s" ($image.registry | default "localhost" | trimSuffix "/")
      ($image.repository | default $program) ($image.tag | default .Chart.AppVersion) }}
{{- with $image.digest }}
  {{- $reference = printf "%s@%s" $reference . }}
{{- end }}

{{- $selector := dict "app.kubernetes.io/name" $program "app.kubernetes.io/instance" .Release.Name }}
{{- $labels := merge (dict "app.kubernetes.io/part-of" "fitout" "app.kubernetes.io/version" .Chart.AppVersion) $selector }}

{{- $wants := dict }}
{{- range $key, $kind := dict "serviceMonitor" "ServiceMonitor" "prometheusRule" "PrometheusRule" }}
  {{- $switch := toString (get $values $key).enabled }}
  {{- $isServed := $.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" $kind) }}
  {{- $_ := set $wants $key (or (eq $switch "true") (and (eq $switch "auto") $isServed)) }}
{{- end }}

{{- dict "program" $program "name" $name "namespace" .Release.Namespace "release" .Release.Name "values" $values
      "image" $reference "selector" $selector "labels" $labels "wants" $wants | toJson }}
{{- end }}

{{- define "fitout.metadata" -}}
metadata:
  name: {{ .name }}
  namespace: {{ quote .namespace }}
  labels: {{ merge (dict) .labels (.extraLabels | default dict) | toJson }}
{{- end }}
