#!/usr/bin/env bash
# Builds what the Dockerfile builds, with Go alone, for "make image".
#
# Usage: IMG=... ARCH=... VERSION=... COMMIT=... operator-image.sh ARCHIVE
set -euo pipefail

archive=${1:?usage: operator-image.sh ARCHIVE}
[[ $archive == /* ]] || archive=$PWD/$archive
cd "$(dirname "$0")/.."

name=${IMG%@*}
[[ $name == "$IMG" ]] || echo "Naming the image $name: a digest follows from the content, and cannot be chosen." >&2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cli=$(go list -m)/internal/cli
CGO_ENABLED=0 GOOS=linux GOARCH=$ARCH go build -trimpath -buildvcs=false \
  -ldflags "-s -w -X $cli.version=$VERSION -X $cli.commit=$COMMIT" -o "$scratch/manager" .

go run ./hack/image --output "$scratch/image.tar" --tag "$name" --arch "$ARCH" --user 65532:65532 \
  --label org.opencontainers.image.title=argo-rollouts-manager \
  --label org.opencontainers.image.licenses=Apache-2.0 \
  --label "org.opencontainers.image.version=$VERSION" \
  --label "org.opencontainers.image.revision=$COMMIT" \
  --file "$scratch/manager=/manager" -- /manager

mkdir -p "$(dirname "$archive")"
mv "$scratch/image.tar" "$archive"
