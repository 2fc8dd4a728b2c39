#!/usr/bin/env bash
# Packages the chart with a default image, without editing a tracked file.
#
# Usage: package-chart.sh CHART VERSION IMAGE DESTINATION
set -euo pipefail
(($# == 4)) || { echo "usage: package-chart.sh CHART VERSION IMAGE DESTINATION" >&2; exit 2; }
chart=$1 version=$2 image=$3 destination=$4

# A colon before the last slash belongs to the registry's port.
if [[ ! $image =~ ^(([[:alnum:]._:/-]+/)?[[:alnum:]._-]+)([:@]([[:alnum:]._:@-]+))?$ ]]; then
  echo "IMG is \"$image\"; use the form registry.example.com/argo-rollouts-manager:v$version" >&2
  exit 1
fi
repository=${BASH_REMATCH[1]} tag=${BASH_REMATCH[4]:-latest}

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$chart/." "$copy"
sed "s|^  repository: controller$|  repository: \"$repository\"|" "$chart/values.yaml" >"$copy/values.yaml"
# The tag stays out of the values, where "helm upgrade --reuse-values" would keep that of the earlier chart.
"${HELM4:-helm}" package "$copy" --version "$version" --app-version "$tag" --destination "$destination"
