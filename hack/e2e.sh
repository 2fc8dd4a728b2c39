#!/usr/bin/env bash
# Runs the end-to-end suite for "make test-e2e", which supplies the tools. test/e2e/README.md
# describes the variables.
#
# Usage: e2e.sh DIST RELEASED
# DIST holds all that the operator is run from: install.yaml, agent.yaml and, for the local cluster, image.tar.
# RELEASED is the source of the last release, with a dist of its own.
set -euo pipefail
dist=$(realpath "${1:?usage: e2e.sh DIST RELEASED}")
released=$(realpath "${2:?usage: e2e.sh DIST RELEASED}")
cd "$(dirname "$0")/.."

cluster=$PWD/hack/cluster/cluster.sh
out=$PWD/bin/e2e
mkdir -p "$out"
# The benchmark, the fault run and the wait for tokens to expire have make targets of their own.
labels=${E2E_LABELS:-!bench && !soak && !tokens}
minutes=${E2E_MINUTES:-55}

# run_suite [GO_TEST_FLAGS...]
run_suite() {
  export E2E_INSTALLER=$dist/install.yaml E2E_RELEASED=$released
  [[ -t 1 ]] || export GINKGO_NO_COLOR=true
  go test -tags e2e -count 1 -timeout "$((minutes + 5))m" -v "$@" ./test/e2e \
    -ginkgo.v -ginkgo.silence-skips -ginkgo.fail-on-empty -ginkgo.timeout "${minutes}m" \
    -ginkgo.focus "${FOCUS:-}" -ginkgo.label-filter "$labels"
}

load_images() {
  local rollouts_image=quay.io/argoproj/argo-rollouts:v1.10.2
  go run ./hack/image --output "$out/argo-rollouts.tar" --tag "${E2E_ROLLOUTS_IMAGE:-$rollouts_image}" \
    --tag "${rollouts_image%:*}:v1.9.0" --tag "${rollouts_image%:*}:v1.9.1" --tag "${rollouts_image%:*}:v1.10.1" \
    --user 999 --workdir /home/argo-rollouts --file "$ROLLOUTS_CONTROLLER=/bin/rollouts-controller" -- /bin/rollouts-controller
  go run ./hack/image --output "$out/dashboard.tar" --tag "quay.io/argoproj/kubectl-argo-rollouts:${rollouts_image##*:}" \
    --user 999 --workdir /home/argo-rollouts --file "$ROLLOUTS_DASHBOARD=/bin/kubectl-argo-rollouts" -- /bin/kubectl-argo-rollouts
  go run ./hack/image --output "$out/plugin.tar" --tag "$E2E_PLUGIN_IMAGE" --user 0 --file "$(command -v busybox)=/bin/cp" -- /bin/cp
  hack/idle-image.sh "$out/app.tar" "$E2E_APP_IMAGE" "$E2E_NEXT_APP_IMAGE"
  "$cluster" load "$dist/image.tar" "$released/dist/image.tar" "$out"/{argo-rollouts,dashboard,plugin,app}.tar
}

finish() {
  local logs member
  logs=$("$cluster" logs)
  rm -rf "$out/logs"
  if [[ -d $logs ]] && cp -r "$logs" "$out/logs"; then
    echo "The cluster's logs and its audit log are in $out/logs."
  fi
  # The specs on sets stop these two themselves, unless the suite was killed.
  for member in staging production; do
    CLUSTER=${CLUSTER:-e2e}-$member "$cluster" down
  done
  if [[ ${KEEP:-} == 1 ]] && "$cluster" running; then
    echo "The cluster is still up. The next run reuses it, and 'make cluster-down' removes it. To look around:"
    echo "  $cluster run $KUBECTL get pods --all-namespaces"
  else
    "$cluster" down
  fi
}

if [[ ${E2E_KUBECONFIG:-} ]]; then
  # The suite runs in its own folder, where a relative path would mean another file.
  KUBECONFIG=$(realpath "$E2E_KUBECONFIG")
  export KUBECONFIG
  export E2E_APP_IMAGE=${E2E_APP_IMAGE:-registry.k8s.io/pause:3.9}
  export E2E_NEXT_APP_IMAGE=${E2E_NEXT_APP_IMAGE:-registry.k8s.io/pause:3.10}
  export E2E_PLUGIN_IMAGE=${E2E_PLUGIN_IMAGE:-registry.k8s.io/e2e-test-images/busybox:1.36.1-1}
  labels="($labels) && !local"
  run_suite
else
  export E2E_CLUSTER_SCRIPT=$cluster E2E_ROLLOUTS_ARCHIVE=$out/argo-rollouts.tar
  export E2E_MEMBER_ARCHIVES=$dist/image.tar:$out/argo-rollouts.tar:$out/app.tar
  export E2E_APP_IMAGE=${E2E_APP_IMAGE:-cluster.test/app:1}
  export E2E_NEXT_APP_IMAGE=${E2E_NEXT_APP_IMAGE:-cluster.test/app:2}
  export E2E_PLUGIN_IMAGE=${E2E_PLUGIN_IMAGE:-cluster.test/plugin:1}
  trap finish EXIT
  "$cluster" running || "$cluster" up
  load_images
  # go builds the suite out here, where it can download modules, and runs it in there.
  run_suite -exec "'$cluster' run"
fi
