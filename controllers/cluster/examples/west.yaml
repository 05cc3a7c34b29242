# The kubeconfig may be under any key of its Secret.
apiVersion: fitout.dev/v1alpha1
kind: TargetCluster
metadata:
  name: west
  labels: {tier: prod}
spec:
  kubeconfigSecretRef: {name: west-kubeconfig, key: value}
