#!/usr/bin/env bash
# Runs each fuzz target whose path or name matches $2, for the time $1. Go runs only one at a time.
set -euo pipefail

time=$1 pattern=$2
mapfile -t targets < <(grep -roE --include='*_test.go' '^func Fuzz\w+' api controllers internal | sed 's/:func / /' | grep -E -- "$pattern" | sort)
if ((${#targets[@]} == 0)); then
	echo "No fuzz target or path matches $pattern." >&2
	exit 1
fi

failed=()
for target in "${targets[@]}"; do
	package=./$(dirname "${target% *}") name=${target#* }
	echo "== $package $name"
	go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "$time" -fuzzminimizetime 100x || failed+=("$package $name")
done
if ((${#failed[@]} > 0)); then
	printf 'Failed: %s\n' "${failed[@]}" >&2
	exit 1
fi
