# shellcheck shell=bash disable=SC2034 # The scripts that source this file use its variables.
# What the cluster's scripts share: where its state lies, its addresses, and how to wait.

state=/var/lib/argo-rollouts-manager-clusters/${CLUSTER:-e2e}
logs=$state/logs
pki=$state/pki
containerd_socket=$state/containerd.sock
ctr=(ctr --address "$containerd_socket" --namespace k8s.io)

# These addresses exist only in the cluster's own network namespace.
node_name=node
node_ip=10.200.0.1
pod_cidr=10.201.0.0/22
service_cidr=10.202.0.0/16
api_service_ip=10.202.0.1
hub_ip=10.203.0.1

sandbox_image=cluster.test/sandbox:1
cni_plugins=${CNI_PLUGINS:-/usr/lib/cni}

export KUBECONFIG=$state/kubeconfig
export PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH

die() {
  echo "cluster: $*" >&2
  exit 1
}

# await WHAT COMMAND... repeats the command until it succeeds, for two minutes at most.
await() {
  local what=$1 deadline=$((SECONDS + 120))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || die "gave up waiting for $what; the logs are in $logs"
    sleep 0.3
  done
}

# daemon PROGRAM ARGS... starts a component in the background, with a log of its own.
daemon() {
  "$@" &>>"$logs/$1.log" &
}
