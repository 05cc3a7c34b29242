# A folder of a Git repository on the TargetCluster east. The Secret git holds a token.
apiVersion: fitout.dev/v1alpha1
kind: Addon
metadata:
  name: logging
spec:
  clusterRef: {name: east}
  targetNamespace: logging
  createNamespace: true
  git:
    url: https://git.example/platform.git
    branch: main
    path: addons/logging
    secretRef: {name: git}
