#!/usr/bin/env bash
# Process 1 of the cluster, started by cluster.sh in new network, mount and PID namespaces.
# When it ends, the kernel ends every component and pod and drops their mounts.
set -euo pipefail

(($$ == 1)) || {
  echo "init.sh would change this machine's network and mounts; use cluster.sh up" >&2
  exit 1
}

# shellcheck source=control-plane.sh
source "$(dirname "$0")/control-plane.sh"
# shellcheck source=node.sh
source "$(dirname "$0")/node.sh"

# There is no default route: nothing in the cluster can reach beyond it.
ip link set lo up
ip link add name node up type bridge
ip address add "$node_ip/32" dev node
ip route add "$service_cidr" dev node

start_control_plane
start_node
touch "$state/ready"
wait
