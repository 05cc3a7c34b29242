# A chart on every production cluster: first on the canary, which has two replicas, and then on the rest.
apiVersion: fitout.dev/v1alpha1
kind: FleetRollout
metadata:
  name: greeter
spec:
  clusterSelector: {matchLabels: {tier: prod}}
  waves:
  - name: canary
    clusterSelector: {matchLabels: {ring: canary}}
  template:
    kind: Addon
    spec:
      releaseName: greeter
      targetNamespace: greeter
      createNamespace: true
      chart:
        repository: https://charts.example
        name: hello
        version: 1.0.0
      values:
        greeting: Hello from ${cluster.name}
        replicas: 1
  overrides:
  - clusterSelector: {matchLabels: {ring: canary}}
    spec:
      values:
        replicas: 2
