# kind applies this file to each new cluster. There is no storage to set up, but CoreDNS 1.8 cannot read the Corefile
# that kubeadm writes.
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        errors
        health
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa
        forward . /etc/resolv.conf
    }
