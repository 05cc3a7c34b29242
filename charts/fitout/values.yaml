# Written by `cargo xtask generate`. Do not edit.

# For every controller that leaves them empty. Each is explained in a controller's own chart.
global:
  image:
    registry: ""
    tag: ""
    pullPolicy: ""
  imagePullSecrets: []
  hubName: ""
  adminNamespaces: []
  credentialPlugins: []
  allowKubeconfigExec: []
  serviceAccount:
    annotations: {}
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  serviceMonitor:
    labels: {}
    interval: ""
  prometheusRule:
    labels: {}
    alertLabels: {}
    disabledAlerts: []
    docsUrl: ""

# The Grafana dashboard, as a ConfigMap with the label that Grafana's sidecar looks for.
dashboard:
  enabled: true
  labels: {grafana_dashboard: "1"}

# A switch for each controller. Beside it go any values of that controller's chart.
activegate:
  enabled: true
addon:
  enabled: true
cluster:
  enabled: true
event-logger:
  enabled: true
fleet:
  enabled: true
managed-resource:
  enabled: true
metrics-server:
  enabled: true
notifier:
  enabled: true
region:
  enabled: true
thanos:
  enabled: true
vault-policy:
  enabled: true
