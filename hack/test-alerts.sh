#!/usr/bin/env bash
# Evaluates the shipped alerts with Prometheus' own engine, against the series in test/alerts,
# and has it parse the dashboard's queries.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A rule file is the spec of a PrometheusRule.
rules_of() {
  awk '/^---/ {rule = spec = 0} /^kind: PrometheusRule/ {rule = 1} spec {print} rule && /^spec:/ {spec = 1}'
}

rules_of <config/components/monitoring/alerts.yaml >"$work/operator.rules.yaml"
"${MANAGER:-bin/manager}" render --service-monitors --prometheus-rules -f config/samples/monitoring.yaml | rules_of >"$work/install.rules.yaml"
cp test/alerts/*.test.yaml "$work"
"${PROMTOOL:-promtool}" test rules "$work"/*.test.yaml

{
  printf 'groups:\n- name: dashboard\n  rules:\n'
  awk '/"expr":/ {sub(/,$/, ""); print "  - {record: query" NR "," $0 "}"; found = 1} END {exit !found}' \
    config/components/monitoring/fleet-dashboard.json
} >"$work/dashboard.yaml"
"${PROMTOOL:-promtool}" check rules "$work/dashboard.yaml"
