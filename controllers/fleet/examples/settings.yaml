# Keeps one ConfigMap on every production cluster. A change goes to the canary (`east`) first, and to the others
# (`west`) only once it has been ready there for five seconds. If it fails, it is rolled back.
apiVersion: fitout.dev/v1alpha1
kind: FleetRollout
metadata:
  name: settings
spec:
  clusterSelector: {matchLabels: {tier: prod}}
  template:
    kind: ManagedResource
    spec:
      targetNamespace: default
      objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: fleet-settings}
        data: {cluster: "${cluster.name}", logLevel: info}
  waves:
  - {name: canary, clusterSelector: {matchLabels: {ring: canary}}, soak: 5s}
