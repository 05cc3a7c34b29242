# Takes the host and the CA from the cluster itself, and follows both.
apiVersion: fitout.dev/v1alpha1
kind: ThanosEndpoint
metadata:
  name: east
  labels: {tier: prod}
spec:
  clusterRef: {name: east}
  ingress: {namespace: monitoring, name: thanos-sidecar}
  targetCASecretRef: {namespace: monitoring, name: thanos-sidecar-tls}
