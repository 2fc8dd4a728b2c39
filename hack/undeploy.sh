#!/usr/bin/env bash
# Removes every set and RolloutManager, and then the operator. Its own CRDs go too, and with them every RolloutFleet,
# WorkloadReport and RolloutTrigger, and what a trigger created. Rollouts and Argo Rollouts' CRDs stay.
set -euo pipefail
cd "$(dirname "$0")/.."

kubectl=${KUBECTL:-kubectl}
kustomize=${KUSTOMIZE:-kustomize}
namespace=argo-rollouts-manager-system

# A set would make its RolloutManagers again.
crd=$("$kubectl" get crd rolloutmanagersets.argoproj.io --ignore-not-found -o name)
if [[ $crd ]]; then
  "$kubectl" delete rolloutmanagersets.argoproj.io --all --all-namespaces --timeout 2m
fi

# The installs go before the operator, which alone can remove their cluster-scoped objects.
crd=$("$kubectl" get crd rolloutmanagers.argoproj.io --ignore-not-found -o name)
if [[ $crd ]]; then
  "$kubectl" delete rolloutmanagers.argoproj.io --all --all-namespaces --timeout 2m
  leftovers=("clusterroles,clusterrolebindings" --selector rolloutmanager.argoproj.io/managed=true)
  "$kubectl" wait --for delete --timeout 1m "${leftovers[@]}" ||
    echo "The operator did not remove its cluster roles. See: kubectl get ${leftovers[*]}" >&2
  # The webhook's configuration goes once every ReplicaSet has its live config back.
  "$kubectl" wait --for delete --timeout 5m mutatingwebhookconfiguration/argo-rollouts-manager-webhook ||
    echo "The operator did not take out all pinned config. The next revision of each Rollout gets the live one." >&2
fi

"$kustomize" build config/default | "$kubectl" get --ignore-not-found -o name -f - |
  while read -r object; do
    [[ $object == namespace/* ]] || "$kubectl" delete --namespace "$namespace" --ignore-not-found "$object"
  done

# Deleting a namespace deletes the Rollouts in it.
rollouts=
crd=$("$kubectl" get crd rollouts.argoproj.io --ignore-not-found -o name)
if [[ $crd ]]; then
  rollouts=$("$kubectl" get rollouts.argoproj.io --namespace "$namespace" -o name)
fi
if [[ $rollouts ]]; then
  echo "Keeping the namespace $namespace, because it holds Rollouts."
else
  "$kubectl" delete namespace "$namespace" --ignore-not-found
fi
