apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
  name: argo-rollouts-manager-alerts
  namespace: argo-rollouts-manager-system
spec:
  groups:
  - name: argo-rollouts-manager
    rules:
    - alert: RolloutManagerControllerDown
      annotations:
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has no controller that
          serves, so its releases stand still.'
      expr: max by (namespace, name) (rolloutmanager_controller_available) == 0
      for: 5m
      labels:
        severity: critical
    - alert: RolloutManagerFailing
      annotations:
        summary: '{{ $labels.namespace }}/{{ $labels.name }} is not applied: {{ $labels.reason
          }}.'
      expr: max by (namespace, name, reason) (rolloutmanager_phase{phase="Failure"})
        == 1
      for: 10m
      labels:
        severity: warning
    - alert: RolloutManagerChangesKeepFailing
      annotations:
        summary: Several changes to {{ $labels.namespace }}/{{ $labels.name }} have
          failed within an hour.
      expr: sum by (namespace, name) (increase(rolloutmanager_failed_changes_total[1h]))
        >= 3
      labels:
        severity: warning
    - alert: RolloutManagerUpgradeHeld
      annotations:
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has not moved to {{ $labels.available_version
          }} for a week.'
      expr: max by (namespace, name, available_version) (rolloutmanager_upgrade_held)
        == 1
      for: 7d
      labels:
        severity: info
    - alert: RolloutManagerOperatorDown
      annotations:
        summary: No operator is leading, so installs are neither updated nor repaired.
      expr: absent(leader_election_master_status{name="rolloutsmanager.argoproj.io"}
        == 1)
      for: 10m
      labels:
        severity: warning
    - alert: RolloutFleetClusterStale
      annotations:
        summary: '{{ $labels.member }} is silent, so the fleet {{ $labels.fleet }}
          does not know how its releases are doing.'
      expr: max by (fleet, member) (rolloutmanager_fleet_cluster_stale) == 1
      for: 5m
      labels:
        severity: warning
    - alert: RolloutManagerSetHalted
      annotations:
        summary: The set {{ $labels.namespace }}/{{ $labels.name }} is halted, so
          no change reaches its clusters.
      expr: max by (namespace, name) (rolloutmanager_set_halted) == 1
      for: 5m
      labels:
        severity: warning
    - alert: RolloutManagerTokenNotRenewed
      annotations:
        summary: The token in {{ $labels.namespace }}/{{ $labels.secret }} cannot
          be renewed, and will expire.
      expr: max by (namespace, secret) (rolloutmanager_token_renewal_failing) == 1
      for: 15m
      labels:
        severity: warning
