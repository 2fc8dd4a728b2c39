# For promtool; hack/test-alerts.sh extracts the rules of config/components/monitoring.
rule_files: [operator.rules.yaml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - {series: 'leader_election_master_status{name="rolloutsmanager.argoproj.io"}', values: 1x6 0x6}
      - {series: 'rolloutmanager_controller_available{namespace="good", name="a"}', values: 1x12}
      - {series: 'rolloutmanager_controller_available{namespace="bad", name="a"}', values: 0x12}
      - {series: 'rolloutmanager_controller_available{namespace="recovered", name="a"}', values: 1x5 0 1x5}
      - {series: 'rolloutmanager_phase{namespace="good", name="a", phase="Available", reason="Success"}', values: 1x12}
      - {series: 'rolloutmanager_phase{namespace="bad", name="a", phase="Failure", reason="ChangeFailed"}', values: 1x12}
      - {series: 'rolloutmanager_failed_changes_total{namespace="good", name="a"}', values: 0 1x11}
      - {series: 'rolloutmanager_failed_changes_total{namespace="bad", name="a"}', values: 0+1x12}
    alert_rule_test:
      - {eval_time: 30m, alertname: RolloutManagerOperatorDown, exp_alerts: []}
      - eval_time: 1h
        alertname: RolloutManagerOperatorDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No operator is leading, so installs are neither updated nor repaired."}
      - eval_time: 30m
        alertname: RolloutManagerControllerDown
        exp_alerts:
          - exp_labels: {severity: critical, namespace: bad, name: a}
            exp_annotations: {summary: "bad/a has no controller that serves, so its releases stand still."}
      - eval_time: 30m
        alertname: RolloutManagerFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad, name: a, reason: ChangeFailed}
            exp_annotations: {summary: "bad/a is not applied: ChangeFailed."}
      - eval_time: 30m
        alertname: RolloutManagerChangesKeepFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad, name: a}
            exp_annotations: {summary: Several changes to bad/a have failed within an hour.}
  - interval: 5m
    input_series:
      - {series: 'rolloutmanager_upgrade_held{namespace="old", name="a", version="v1.9.1", available_version="v1.10.2"}', values: 1x2400}
    alert_rule_test:
      - {eval_time: 6d, alertname: RolloutManagerUpgradeHeld, exp_alerts: []}
      - eval_time: 8d
        alertname: RolloutManagerUpgradeHeld
        exp_alerts:
          - exp_labels: {severity: info, namespace: old, name: a, available_version: v1.10.2}
            exp_annotations: {summary: old/a has not moved to v1.10.2 for a week.}
  - interval: 5m
    input_series:
      # "east" stays silent through a change of leader, and "west" comes back in time.
      - {series: 'rolloutmanager_fleet_cluster_stale{fleet="all", member="east", pod="a"}', values: 1 1 stale}
      - {series: 'rolloutmanager_fleet_cluster_stale{fleet="all", member="east", pod="b"}', values: _ _ 1 1 stale}
      - {series: 'rolloutmanager_fleet_cluster_stale{fleet="all", member="west", pod="b"}', values: _ _ 1 stale}
    alert_rule_test:
      - eval_time: 10m
        alertname: RolloutFleetClusterStale
        exp_alerts:
          - exp_labels: {severity: warning, fleet: all, member: east}
            exp_annotations: {summary: "east is silent, so the fleet all does not know how its releases are doing."}
      - {eval_time: 20m, alertname: RolloutFleetClusterStale, exp_alerts: []}
  - interval: 5m
    input_series:
      - {series: 'rolloutmanager_set_halted{namespace="fleet", name="all"}', values: 1x6}
      - {series: 'rolloutmanager_set_halted{namespace="fleet", name="resumed"}', values: 0 0 0 0 1 0 0}
      - {series: 'rolloutmanager_token_renewal_failing{namespace="fleet", secret="east"}', values: 1x6}
      - {series: 'rolloutmanager_token_renewal_failing{namespace="fleet", secret="west"}', values: 0 0 0 1 1 0 0}
    alert_rule_test:
      - eval_time: 20m
        alertname: RolloutManagerSetHalted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, name: all}
            exp_annotations: {summary: "The set fleet/all is halted, so no change reaches its clusters."}
      - eval_time: 20m
        alertname: RolloutManagerTokenNotRenewed
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, secret: east}
            exp_annotations: {summary: "The token in fleet/east cannot be renewed, and will expire."}
