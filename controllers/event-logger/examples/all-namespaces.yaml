# Logs every Event of the cluster `west`, with a standby that takes over when the agent's node fails.
apiVersion: fitout.dev/v1alpha1
kind: EventLogger
metadata:
  name: west-events
spec:
  clusterRef: {name: west}
  namespaces: ["*"]
  replicas: 2
  verticalAutoscaling: false
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 128Mi}
