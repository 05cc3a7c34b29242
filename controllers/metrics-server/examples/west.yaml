# For a larger cluster, whose kubelets have certificates that name only the host.
apiVersion: fitout.dev/v1alpha1
kind: MetricsServer
metadata:
  name: west
spec:
  clusterRef: {name: west}
  replicas: 2
  # Takes effect as soon as the cluster has the VerticalPodAutoscaler CRD.
  verticalAutoscaling: true
  kubelet:
    preferredAddressTypes: [Hostname]
