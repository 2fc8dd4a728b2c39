#!/usr/bin/env bash
# Packs an image that does nothing until it is told to stop: a pod's sandbox, or an app to release.
#
# Usage: idle-image.sh ARCHIVE NAME:TAG...
set -euo pipefail

archive=$(realpath "${1:?usage: idle-image.sh ARCHIVE NAME:TAG...}")
shift
busybox=$(command -v busybox)
if ldd "$busybox" &>/dev/null; then
  echo "$busybox needs shared libraries; on Debian, run: apt-get install busybox-static" >&2
  exit 1
fi

cd "$(dirname "$0")/.."
go run ./hack/image --output "$archive" "${@/#/--tag=}" --file "$busybox=/bin/busybox" -- \
  /bin/busybox sh -c 'trap "exit 0" INT TERM; /bin/busybox sleep 365d & wait'
