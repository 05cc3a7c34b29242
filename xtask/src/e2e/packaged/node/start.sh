#!/bin/sh
# Stands in for an init system: keeps containerd, a name server and the kubelet running.
set -eu

keep_running() {
    while :; do
        "$@" >>"/var/log/node/$1.log" 2>&1 || sleep 1
    done
}

# `kind export logs` copies /var/log, but overwrites a kubelet.log that is at its top.
mkdir -p /var/log/node /var/lib/kubelet
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
echo 1 >/proc/sys/net/ipv4/ip_forward

# On cgroup v2, a group that holds processes cannot hand controllers down.
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    mkdir -p /sys/fs/cgroup/node
    for process in 1 $$; do echo "$process" >/sys/fs/cgroup/node/cgroup.procs; done
    sed 's/[^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
fi

# The engine's name server is on the node's loopback, out of the pods' reach.
ADDRESS=$(hostname --ip-address)
export ADDRESS
echo "nameserver $ADDRESS" >/kind/resolv.conf
keep_running coredns -conf /kind/Corefile &

keep_running containerd &
until ctr version >/dev/null 2>&1; do sleep 0.2; done

# kind waits 30 seconds for these words of systemd's. On a busy machine, importing the images takes longer.
echo "Reached target Multi-User System."
for image in /kind/images/*.tar; do
    ctr --namespace k8s.io images import "$image"
done

until [ -s /var/lib/kubelet/config.yaml ] && [ -s /var/lib/kubelet/kubeadm-flags.env ]; do sleep 0.2; done
# shellcheck source=/dev/null
. /var/lib/kubelet/kubeadm-flags.env
# shellcheck disable=SC2086 # It is a list of flags.
keep_running kubelet --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf $KUBELET_KUBEADM_ARGS
