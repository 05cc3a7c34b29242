# Manifests that are large, or hold Secrets, go in a Secret:
#   kubectl -n fitout-system create secret generic registry-manifests --from-file=manifests/
apiVersion: v1
kind: Secret
metadata:
  name: registry-manifests
stringData:
  login.yaml: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: builds}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: registry-login}
    stringData: {password: change-me}
---
apiVersion: fitout.dev/v1alpha1
kind: ManagedResource
metadata:
  name: registry
spec:
  clusterRef: {name: west}
  targetNamespace: builds
  secretRefs: [{name: registry-manifests}]
