#!/usr/bin/env bash
# Prints the folder in Go's module cache that holds each given release of Argo Rollouts.
#
# Usage: argo-rollouts-source.sh VERSION...
set -euo pipefail

for version; do
  module=github.com/argoproj/argo-rollouts@$version
  # go unpacks a module that asks for a newer Go, and then fails. Only its manifests are read, so that does no harm.
  report=$(GOTOOLCHAIN=local go -C / mod download -json "$module") || [[ $report == *"requires go"* && $report == *'"Sum"'* ]] || {
    echo "cannot download $module: $report" >&2
    exit 1
  }
  echo "$(go env GOMODCACHE)/$module"
done
