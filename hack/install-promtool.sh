#!/usr/bin/env bash
# Unpacks promtool from the system's Prometheus package. Installing that would start a server, and
# conda-forge's build has no promtool.
#
# Usage: install-promtool.sh TARGET
set -euo pipefail
target=${1:?usage: install-promtool.sh TARGET}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# Newer releases give it a package of its own.
if ! apt-get download promtool 2>/dev/null && ! apt-get download prometheus; then
  echo "cannot install promtool: run apt-get update, or install it yourself and pass PROMTOOL=promtool to make" >&2
  exit 1
fi
dpkg-deb --extract ./*.deb .
install -D -m 0755 usr/bin/promtool "$target"
