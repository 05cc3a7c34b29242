# A gateway for Dynatrace Managed, reached through a proxy and signed by a private CA. First:
#   kubectl create secret generic dynatrace --from-file=apiToken=./api-token
#   kubectl create secret generic corporate-proxy --from-file=proxy=./proxy-url
#   kubectl create configmap corporate-ca --from-file=certs=./ca.pem
apiVersion: fitout.dev/v1alpha1
kind: ActiveGate
metadata:
  name: managed
spec:
  apiUrl: https://dynatrace.example.com/e/ENV/api
  tokenSecretRef:
    name: dynatrace
  capabilities: [routing, dynatrace-api]
  networkZone: europe.west
  proxy:
    secretRef:
      name: corporate-proxy
    noProxy: ["*.svc", "*.cluster.local"]
  trustedCAs: corporate-ca
  customProperties:
    value: |
      [collector]
      DumpSupported = true
