#!/usr/bin/env bash
# A one-node Kubernetes cluster with a real kubelet, for tests. It needs Linux and root, but no
# Docker and no registry: it has a network of its own with no way out, and images are loaded into it.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
# shellcheck source=common.sh
source "$here/common.sh"

usage() {
  cat >&2 <<EOT
Usage: cluster.sh COMMAND
  up                  start the cluster
  running             succeed if it is up
  load ARCHIVE...     import images
  run PROGRAM ARGS... run a program on the cluster's network, with KUBECONFIG set
  link NAME ADDRESS   connect the cluster NAME, which this one and its pods then reach at ADDRESS, in 10.203.0.0/24.
                      From there, this one is at $hub_ip.
  kubeconfig          print the administrator's kubeconfig
  stop-api            kill the API server
  start-api           start it again, unless it runs
  signal NAME ID      send a signal, such as STOP, to the container with this ID
  logs                print the folder of the components' logs and audit.log
  down                stop the cluster and delete its state

KUBEBUILDER_ASSETS is the folder of the Kubernetes binaries; the default is PATH.
CLUSTER names the cluster, so that several can run at once; the default is e2e.
EOT
  exit 2
}

check_machine() {
  local program missing=()
  [[ $(uname) == Linux && $EUID == 0 ]] || die "it needs Linux and root; set E2E_KUBECONFIG to test on another cluster"
  for program in etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl; do
    command -v "$program" >/dev/null || die "$program is missing; 'make test-e2e' installs it, or set KUBEBUILDER_ASSETS"
  done
  for program in busybox containerd ctr runc ip iptables nsenter openssl pgrep unshare "$cni_plugins/bridge"; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  ((${#missing[@]} == 0)) ||
    die "missing ${missing[*]}; on Debian, run: apt-get install $(xargs <"$here/debian-packages.txt")"
}

# Prints the ID of the cluster's process 1. The recorded ID may since have gone to another process,
# so the command line must name this cluster's state.
init_pid() {
  [[ -f $state/unshare.pid ]] && pgrep --parent "$(<"$state/unshare.pid")" --full "init.sh $state\$"
}

running() {
  [[ -e $state/ready ]] && init_pid >/dev/null
}

ready_or_ended() {
  [[ -e $state/ready ]] || ! kill -0 "$(<"$state/unshare.pid")"
}

up() {
  check_machine
  ! running || die "it is up already"
  down
  mkdir -p "$logs"
  chmod 0700 "$state"
  "$here/../idle-image.sh" "$state/sandbox.tar" "$sandbox_image"

  setsid unshare --net --mount --pid --mount-proc --fork --kill-child "$here/init.sh" "$state" \
    </dev/null &>"$logs/init.log" &
  echo $! >"$state/unshare.pid"
  await "the cluster" ready_or_ended
  running || die "it did not start: $(tail -n 5 "$logs/init.log")"
}

down() {
  local pid
  if pid=$(init_pid); then
    kill -KILL "$pid"
    await "the cluster to stop" test ! -e "/proc/$pid"
  fi
  rm -rf "$state"
}

# enter NSENTER_FLAGS... PROGRAM ARGS... replaces this shell, so that signals reach the program.
enter() {
  running || die "it is not up"
  exec nsenter --target "$(init_pid)" "$@"
}

load() {
  local archive
  for archive; do
    (enter --mount --pid --net -- "${ctr[@]}" images import -) <"$archive"
  done
}

# link joins two clusters' networks by a cable. All clusters have the same addresses inside, so each hides its pods
# behind its end of that.
link() {
  local near far end pid own peer
  running || die "it is not up"
  near=$(init_pid)
  far=$(state=$(dirname "$state")/$1 init_pid) || die "$1 is not up"
  local cable=link$far
  nsenter --target "$near" --net ip link add "$cable" type veth peer name "$cable" netns "$far"
  for end in "$near $hub_ip $2" "$far $2 $hub_ip"; do
    read -r pid own peer <<<"$end"
    nsenter --target "$pid" --net ip address add "$own" peer "$peer" dev "$cable"
    nsenter --target "$pid" --net ip link set "$cable" up
    nsenter --target "$pid" --net iptables --wait --table nat --append POSTROUTING --out-interface "$cable" --jump MASQUERADE
  done
}

# control_plane FUNCTION calls a function of control-plane.sh inside the cluster, where its process IDs are valid.
control_plane() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  enter --mount --pid --net -- bash -euo pipefail -c 'source "$1" && "$2"' bash "$here/control-plane.sh" "$1"
}

[[ ${CLUSTER:-e2e} =~ ^[a-z0-9-]+$ ]] || die "CLUSTER may hold only lower-case letters, digits and dashes"

case ${1:-} in
  up | down | running) "$1" ;;
  load) load "${@:2}" ;;
  run) enter --net -- "${@:2}" ;;
  link)
    (($# == 3)) || usage
    link "$2" "$3"
    ;;
  kubeconfig) kubectl config view --flatten ;;
  stop-api) control_plane stop_api_server ;;
  start-api) [[ -e $state/kube-apiserver.pid ]] || control_plane start_api_server ;;
  signal)
    (($# == 3)) || usage
    enter --mount --pid --net -- "${ctr[@]}" tasks kill --signal "SIG$2" "$3"
    ;;
  logs) echo "$logs" ;;
  *) usage ;;
esac
