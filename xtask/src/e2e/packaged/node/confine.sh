#!/bin/sh
# Takes from a privileged container the usual ways to act on the whole machine, then runs its arguments.
# It guards against accidents, not against root on the node. A step that fails stops the node from starting.
set -eu

if [ $$ != 1 ] || [ "$(findmnt --noheadings --output FSTYPE /dev)" != tmpfs ]; then
    echo "This must be the first process of a container with a /dev of its own." >&2
    exit 1
fi

# No mount reaches the machine from here. Pods' mounts must reach each other.
mount --make-rprivate /

# Disks, consoles, watchdogs and the kernel's log.
for device in /dev/*; do
    case ${device#/dev/} in
    console | fd | full | mqueue | null | ptmx | pts | random | shm | std* | tty | urandom | zero) ;;
    *) rm -rf --one-file-system "$device" ;;
    esac
done
ln -s null /dev/kmsg

# Of the kernel's settings, only the network's are the node's own.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
mount -o remount,bind,ro /sys
if [ -e /proc/sysrq-trigger ]; then mount --bind /dev/null /proc/sysrq-trigger; fi

# The kubelet insists on these values, so it is shown files that have them.
mkdir /run/settings
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    name=${setting%=*}
    echo "${setting#*=}" >"/run/settings/${name##*/}"
    mount --bind "/run/settings/${name##*/}" "/proc/sys/$name"
done

mount --make-rshared /

dropped=-sys_boot,-sys_module,-sys_rawio,-sys_time,-sys_pacct,-sys_tty_config,-syslog,-wake_alarm,-block_suspend
dropped=$dropped,-audit_control,-mac_admin,-mac_override
exec setpriv --bounding-set "$dropped" --inh-caps -all "$@"
