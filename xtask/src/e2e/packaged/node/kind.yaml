networking:
  disableDefaultCNI: true
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    imageRepository: localhost
    dns: {imageTag: v1.8.4}
    etcd: {local: {imageTag: 3.4.16-0}}
  - |
    kind: InitConfiguration
    patches: {directory: /kind/patches}
  - |
    kind: KubeletConfiguration
    cgroupDriver: cgroupfs
    cgroupRoot: /
    resolvConf: /kind/resolv.conf
