# Written by `cargo xtask generate`. Do not edit.

image:
  # Where `cargo xtask images --push` put it. Empty means localhost: an image that was loaded onto the nodes.
  registry: ""
  # Empty means the chart's name.
  repository: ""
  # Empty means the chart's appVersion.
  tag: ""
  digest: ""
  # Empty means IfNotPresent.
  pullPolicy: ""
# A list of {name: SECRET}.
imagePullSecrets: []

# One works, and the others stand by. More than one brings a disruption budget, and a spread over nodes and zones.
replicas: 1
# The request holds 1,000 apps on 250 clusters, and the limit the costliest input. See Sizing in docs/performance.md.
resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 1Gi}

crds:
  # Turn this off for every shard but one.
  install: true

# This hub's name in owner marks. Empty means hub. Changing it disowns all that was applied.
hubName: ""
# Namespaces whose objects may reach the whole hub. Empty means the release's own.
adminNamespaces: []
# Credential plugins for EKS, GKE or AKS, as a list of {name, image, path}. The file at that path of the image
# becomes /plugins/NAME, which a kubeconfig in an admin namespace may run. The image needs cp, and a numeric USER.
credentialPlugins: []
# Further programs that such a kubeconfig may run. Mount them with extraVolumes.
allowKubeconfigExec: []
# Take only the objects that match this label selector: a shard.
selector: ""
# Take only the objects of this namespace.
watchNamespace: ""
# How many objects of one cluster are reconciled at once.
concurrency: 16
logFormat: json
logLevel: info

# Further flags of `run`.
extraArgs: []
# Further variables, as in a container: OTEL_EXPORTER_OTLP_ENDPOINT turns traces on.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  annotations: {}
podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

serviceMonitor:
  # true, false, or auto: where the kind is served. Without one, the pods carry scrape annotations.
  enabled: auto
  # Labels by which your Prometheus selects ServiceMonitors.
  labels: {}
  # Empty means Prometheus's own.
  interval: ""

prometheusRule:
  # true, false, or auto: where the kind is served.
  enabled: auto
  # Labels by which your Prometheus selects PrometheusRules.
  labels: {}
  # Labels for every alert, to route them by.
  alertLabels: {}
  # Names of alerts to leave out.
  disabledAlerts: []
  # Where your team reads fitout's docs folder. Runbook links start with it.
  docsUrl: ""
