#!/usr/bin/env bash
# Runs a command and fails if it changed, added or removed a file that git does not ignore.
# Edits that were there before the command do not count.
#
# Usage: expect-no-change.sh COMMAND...
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A separate index sees untracked files too, and leaves what the user has staged alone.
snapshot() (
  export GIT_INDEX_FILE=$scratch/index
  git add --all
  git write-tree
)

before=$(snapshot)
"$@"
after=$(snapshot)

if [[ $before != "$after" ]]; then
  git --no-pager diff --stat --summary "$before" "$after" >&2
  echo "These files were stale. '$*' has updated them: review and commit the result." >&2
  exit 1
fi
