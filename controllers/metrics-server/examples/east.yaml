# A good production install on the cluster `east`. With `spec: {}` it goes on the hub.
apiVersion: fitout.dev/v1alpha1
kind: MetricsServer
metadata:
  name: east
spec:
  clusterRef: {name: east}
