# Puts metrics-server on every production cluster, with a third replica on the large ones. A change soaks on the
# canary for ten minutes, then waits for approval, then goes to the others a tenth at a time.
apiVersion: fitout.dev/v1alpha1
kind: FleetRollout
metadata:
  name: metrics
spec:
  clusterSelector: {matchLabels: {tier: prod}}
  template:
    kind: MetricsServer
    spec: {replicas: 2}
  overrides:
  - clusterSelector: {matchLabels: {size: large}}
    spec: {replicas: 3}
  waves:
  - {name: canary, clusterSelector: {matchLabels: {ring: canary}}, soak: 10m}
  - {name: rest, maxParallel: 10%, approval: true}
  progressDeadline: 10m
  maxFailures: 0
  onFailure: Rollback
