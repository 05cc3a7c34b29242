# What this chart takes beside fitout's own fields. Set any of them in a service's manifest.

replicaCount: 1
# Of the pod. Each container also drops all capabilities and cannot gain privileges.
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
# /tmp is always writable.
readOnlyRootFilesystem: true
automountServiceAccountToken: false
# Each of secretFiles appears in this folder under its name.
secretFilesMount: /secrets

# The spec of a HorizontalPodAutoscaler, without scaleTargetRef. It takes over from replicaCount.
autoScaling: {}

# As in Kubernetes.
affinity: {}
hostAliases: []
imagePullSecrets: []
lifecycle: {}
livenessProbe: {}
nodeSelector: {}
readinessProbe: {}
rollingUpdate: {}
tolerations: []
volumeMounts: []
volumes: []
