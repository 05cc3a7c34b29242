{{- $secret := lookup "v1" "Secret" .Release.Namespace "password" }}
apiVersion: v1
kind: Secret
metadata: {name: password, labels: {found: "{{ not (empty $secret) }}"}}
data: {password: "{{ dig "data" "password" (randAlphaNum 20 | b64enc) $secret }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "of-{{ .Chart.Version }}"}
data:
  upgrade: "{{ .Release.IsUpgrade }}"
  greeting: {{ .Values.greeting }}
  kinds: "{{ range list "policy/v1beta1" "apps/v1/Scale" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}"
---
{apiVersion: example.com/v1, kind: Gadget, metadata: {name: gadget}}
