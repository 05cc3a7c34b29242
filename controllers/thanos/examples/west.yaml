# A fixed host with a publicly trusted certificate. For a CA of your own, add
#   caSecretRef: {name: west-ca}
apiVersion: fitout.dev/v1alpha1
kind: ThanosEndpoint
metadata:
  name: west
  labels: {tier: prod}
spec:
  host: thanos.west.example.com
