# The chart in charts/hello on the TargetCluster east, with values from a Secret and from the spec.
apiVersion: v1
kind: Secret
metadata:
  name: hello-values
stringData:
  values.yaml: |
    token: change-me
---
apiVersion: fitout.dev/v1alpha1
kind: Addon
metadata:
  name: hello
spec:
  clusterRef: {name: east}
  targetNamespace: hello
  createNamespace: true
  chart:
    repository: https://charts.example
    name: hello
    version: 1.0.0
  valuesFrom:
  - secretRef: {name: hello-values}
  values:
    greeting: Hello from fitout
