# Keeps a namespace and its settings on the cluster `east`.
apiVersion: fitout.dev/v1alpha1
kind: ManagedResource
metadata:
  name: baseline
spec:
  clusterRef: {name: east}
  targetNamespace: platform
  injectLabels: {team: platform}
  objects:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: platform}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {logLevel: info}
  # Applied as soon as the cluster has the Prometheus operator's CRDs, and skipped until then.
  - apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    metadata:
      name: platform
      annotations: {fitout.dev/where-served: "true"}
    spec:
      selector: {matchLabels: {team: platform}}
      endpoints: [{port: metrics}]
