#!/usr/bin/env bash
# Prints the manifests that install the operator from an image, without editing a tracked file.
#
# Usage: installer.sh IMAGE [KUSTOMIZATION]
# KUSTOMIZATION is relative to the top of the repository, and defaults to config/default.
set -euo pipefail

image=${1:?usage: installer.sh IMAGE [KUSTOMIZATION]}
base=${2:-config/default}
kustomize=${KUSTOMIZE:-kustomize}

# kustomize takes only relative paths to a base, so the overlay has to lie in the repository.
cd "$(dirname "$0")/.."
mkdir -p bin
overlay=$(mktemp -d "$PWD/bin/overlay.XXXXXX")
trap 'rm -rf "$overlay"' EXIT

cd "$overlay"
"$kustomize" create --resources "../../$base"
"$kustomize" edit set image "controller=$image"
"$kustomize" build .
