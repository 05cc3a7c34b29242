{{/* A pod template. Takes root, spec (the service, a worker or a cron job), component, and job. */}}
{{- define "base.pod" -}}
{{- $root := .root }}
{{- $values := .root.Values }}
{{- $checksum := list $values.configs $values.secrets $values.secretFiles | toJson | sha256sum }}
{{- $selector := include "base.selector" (list $root .component) | fromJson -}}
metadata:
  labels: {{ merge $selector (include "base.versionedLabels" $root | fromJson) | toJson }}
  annotations:
    {{- /* Pods are replaced when a config file or a secret changes. */}}
    checksum/config: {{ quote $checksum }}
    {{- range $key, $value := merge dict (.spec.podAnnotations | default dict) ($values.podAnnotations | default dict) }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
spec:
  serviceAccountName: {{ quote $values.name }}
  automountServiceAccountToken: {{ $values.automountServiceAccountToken }}
  securityContext: {{ toJson $values.securityContext }}
  {{- if .job }}
  restartPolicy: Never
  {{- end }}
  {{- range $field := list "affinity" "hostAliases" "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- with get $values $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if and $values.initContainers (eq .component "main") }}
  initContainers:
  {{- range $values.initContainers }}
  {{- include "base.container" (dict "root" $root "spec" .) | nindent 2 }}
  {{- end }}
  {{- end }}
  containers:
  {{- include "base.container" (dict "root" $root "spec" .spec "first" true) | nindent 2 }}
  {{- /* A sidecar would keep a job from finishing. */}}
  {{- if not .job }}
  {{- range $values.sidecars }}
  {{- include "base.container" (dict "root" $root "spec" .) | nindent 2 }}
  {{- end }}
  {{- end }}
  volumes:
  - name: tmp
    emptyDir: {}
  {{- if $values.configs }}
  - name: config
    projected:
      sources:
      {{- range $values.configs.files }}
      - {{ if .secret }}secret{{ else }}configMap{{ end }}:
          name: {{ $values.name }}-config
          items: [{key: {{ quote .dest }}, path: {{ quote .dest }}}]
      {{- end }}
  {{- end }}
  {{- if $values.secretFiles }}
  - name: secret-files
    secret:
      secretName: {{ $values.name }}-files
  {{- end }}
  {{- range $values.volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* One item of a list of containers. Takes root, spec, and first for the one that the pod is there for. */}}
{{- define "base.container" -}}
{{- $values := .root.Values }}
{{- $spec := .spec }}
{{- $image := $spec.image | default $values.image }}
{{- $tag := $spec.version | default (ternary $values.version "" (eq $image $values.image)) -}}
- name: {{ quote $spec.name }}
  image: {{ list $image $tag | compact | join ":" | quote }}
  {{- with $spec.command }}
  command:
  {{- range . }}
  - {{ quote . }}
  {{- end }}
  {{- end }}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: {{ $values.readOnlyRootFilesystem }}
    capabilities:
      drop: [ALL]
  {{- with $spec.resources | default (and .first $values.resources) }}
  resources: {{ toJson . }}
  {{- end }}
  {{- if or $spec.httpPort $spec.ports }}
  ports:
  {{- with $spec.httpPort }}
  - {name: http, containerPort: {{ int . }}, protocol: TCP}
  {{- end }}
  {{- range $spec.ports }}
  - {name: {{ quote .name }}, containerPort: {{ int .port }}, protocol: {{ .protocol }}}
  {{- end }}
  {{- end }}
  {{- if $spec.readinessProbe }}
  readinessProbe: {{ toJson $spec.readinessProbe }}
  {{- else if $spec.health }}
  readinessProbe:
    httpGet:
      path: {{ quote $spec.health.uri }}
      port: {{ $spec.health.port | default $spec.httpPort | required "health needs httpPort or health.port" | int }}
    initialDelaySeconds: {{ int $spec.health.wait }}
    periodSeconds: 5
  {{- end }}
  {{- range $field := list "livenessProbe" "lifecycle" }}
  {{- with get $spec $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if or $spec.env.plain $spec.env.secrets }}
  env:
  {{- range $spec.env.secrets }}
  - name: {{ quote . }}
    valueFrom:
      secretKeyRef: {name: {{ $values.name }}-secrets, key: {{ quote . }}}
  {{- end }}
  {{- range $name, $value := $spec.env.plain }}
  - name: {{ quote $name }}
    value: {{ quote $value }}
  {{- end }}
  {{- end }}
  volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if .first }}
  {{- range ($values.configs).files }}
  - name: config
    mountPath: {{ printf "%s/%s" (trimSuffix "/" $values.configs.mount) .dest | quote }}
    subPath: {{ quote .dest }}
    readOnly: true
  {{- end }}
  {{- if $values.secretFiles }}
  - {name: secret-files, mountPath: {{ quote $values.secretFilesMount }}, readOnly: true}
  {{- end }}
  {{- end }}
  {{- range $spec.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
