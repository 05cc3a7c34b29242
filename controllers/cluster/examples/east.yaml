# Registers a cluster. First store its kubeconfig beside this object:
#   kubectl -n fitout-system create secret generic east-kubeconfig --from-file=value=east.kubeconfig
apiVersion: fitout.dev/v1alpha1
kind: TargetCluster
metadata:
  name: east
  labels: {tier: prod, ring: canary}
spec:
  kubeconfigSecretRef: {name: east-kubeconfig}
