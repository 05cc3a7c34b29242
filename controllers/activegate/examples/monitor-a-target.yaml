# A gateway that monitors the cluster east, from a namespace of the same name as this object's.
# The API token stays on the hub, so the Secret needs a second token with which east pulls the image:
#   kubectl create secret generic dynatrace --from-file=apiToken=./api-token --from-file=paasToken=./paas-token
apiVersion: fitout.dev/v1alpha1
kind: ActiveGate
metadata:
  name: east
spec:
  clusterRef:
    name: east
  apiUrl: https://ENV.live.dynatrace.com/api
  tokenSecretRef:
    name: dynatrace
  capabilities: [kubernetes-monitoring]
  group: east
  resources:
    requests: {cpu: 1, memory: 2Gi}
    limits: {memory: 2Gi}
