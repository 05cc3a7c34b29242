# Written by `cargo xtask generate`. Do not edit.

image:
  # The registry of the image, such as a mirror. Empty means the one that the chart was published to, or else
  # localhost: an image that was loaded onto the nodes.
  registry: ""
  # The image's name in that registry. Empty means the chart's name.
  repository: ""
  # Empty means the chart's appVersion. Setting it also drops the digest that a released chart pins.
  tag: ""
  # Empty means the digest that a released chart pins. A chart from a checkout pins none.
  digest: ""
  # Empty means IfNotPresent.
  pullPolicy: ""
# The Secrets with which nodes pull the image, as a list of {name: SECRET}.
imagePullSecrets: []

# One works, and the others stand by. More than one brings a disruption budget, and a spread over nodes and zones.
replicas: 1
# The request holds 1,000 apps on 250 clusters, and the limit the costliest input. See Sizing in docs/performance.md.
resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 1Gi}

crds:
  # Whether the release installs the CRDs. Turn this off for every shard but one.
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
# Take only the objects of this namespace. The RBAC stays cluster-wide.
watchNamespace: ""
# How many objects of one cluster are reconciled at once.
concurrency: 16
# The format of the log: text or json.
logFormat: json
# The least severe level that is logged: error, warn, info or debug.
logLevel: info

# Further flags of `run`.
extraArgs: []
# Further variables, as in a container: OTEL_EXPORTER_OTLP_ENDPOINT turns traces on.
extraEnv: []
# Further volumes of the pod.
extraVolumes: []
# Further mounts of the controller's container.
extraVolumeMounts: []

serviceAccount:
  # Annotations of the ServiceAccount, such as those of a cloud's workload identity.
  annotations: {}
# Further labels of the pods.
podLabels: {}
# Further annotations of the pods.
podAnnotations: {}
# The pods' security context. The default meets the restricted Pod Security level.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
# The labels of the nodes that the pods may run on.
nodeSelector: {}
# The taints that the pods tolerate.
tolerations: []
# The pods' affinity to nodes and to other pods.
affinity: {}
# The PriorityClass of the pods.
priorityClassName: ""

serviceMonitor:
  # true, false, or auto: where the kind is served. Without one, the pods carry scrape annotations.
  enabled: auto
  # Labels by which your Prometheus selects ServiceMonitors.
  labels: {}
  # How often to scrape. Empty means Prometheus's own interval.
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
