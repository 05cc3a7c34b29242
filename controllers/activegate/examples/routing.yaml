# A gateway on the hub that routes OneAgents' traffic and takes in metrics. First:
#   kubectl create secret generic dynatrace --from-file=apiToken=./api-token
apiVersion: fitout.dev/v1alpha1
kind: ActiveGate
metadata:
  name: router
spec:
  apiUrl: https://ENV.live.dynatrace.com/api
  tokenSecretRef:
    name: dynatrace
  capabilities: [routing, metrics-ingest]
  replicas: 2
