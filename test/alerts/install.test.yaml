# For promtool; hack/test-alerts.sh renders the rules of config/samples/monitoring.yaml. Its install
# is in the namespace argo-rollouts, and the one in "other" must have no effect on its alerts.
rule_files: [install.rules.yaml]
evaluation_interval: 1m
tests:
  - name: one replica fails, then the other, and then both targets go
    interval: 1m
    input_series:
      - {series: 'up{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="a"}', values: 0x40}
      - {series: 'up{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="b"}', values: 1x19 0x20}
      - {series: 'up{job="argo-rollouts-metrics", namespace="other", pod="a"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 22m, alertname: ArgoRolloutsControllerDown, exp_alerts: []}
      - eval_time: 30m
        alertname: ArgoRolloutsControllerDown
        exp_alerts:
          - exp_labels: {severity: critical, namespace: argo-rollouts}
            exp_annotations: &down {summary: "No Argo Rollouts controller in argo-rollouts answers, so its releases stand still."}
      - eval_time: 1h
        alertname: ArgoRolloutsControllerDown
        exp_alerts:
          - exp_labels: {severity: critical, namespace: argo-rollouts, job: argo-rollouts-metrics}
            exp_annotations: *down
  - name: an idle leader goes, and its standby takes ten minutes to start working
    interval: 1m
    input_series:
      - {series: 'workqueue_work_duration_seconds_count{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="a", name="Services"}', values: 3x19 stale}
      - {series: 'workqueue_work_duration_seconds_count{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="a", name="Rollouts"}', values: 0x19 stale}
      - {series: 'workqueue_work_duration_seconds_count{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="b", name="Services"}', values: 0x29 3x10}
      - {series: 'workqueue_work_duration_seconds_count{job="argo-rollouts-metrics", namespace="other", pod="a", name="Services"}', values: 0x40}
      - {series: 'workqueue_work_duration_seconds_count{job="argo-rollouts-metrics", namespace="third", pod="a", name="Services"}', values: 3x40}
    alert_rule_test:
      - {eval_time: 19m, alertname: ArgoRolloutsControllerNotServing, exp_alerts: []}
      - {eval_time: 22m, alertname: ArgoRolloutsControllerNotServing, exp_alerts: []}
      - eval_time: 26m
        alertname: ArgoRolloutsControllerNotServing
        exp_alerts:
          - exp_labels: {severity: critical, namespace: argo-rollouts}
            exp_annotations: {summary: "Argo Rollouts in argo-rollouts answers, but no pod has begun to reconcile."}
      - {eval_time: 31m, alertname: ArgoRolloutsControllerNotServing, exp_alerts: []}
  - name: one reconcile hangs for ten minutes, while others are only slow
    interval: 1m
    input_series:
      - {series: 'workqueue_longest_running_processor_seconds{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="a", name="Rollouts"}', values: 0+60x10 0x10}
      - {series: 'workqueue_longest_running_processor_seconds{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="b", name="Rollouts"}', values: 0x20}
      - {series: 'workqueue_longest_running_processor_seconds{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="a", name="AnalysisRuns"}', values: 120x20}
      - {series: 'workqueue_longest_running_processor_seconds{job="argo-rollouts-metrics", namespace="other", pod="a", name="Rollouts"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: ArgoRolloutsReconcileHanging, exp_alerts: []}
      - eval_time: 8m
        alertname: ArgoRolloutsReconcileHanging
        exp_alerts:
          - exp_labels: {severity: warning, namespace: argo-rollouts, name: Rollouts}
            exp_annotations: {summary: Argo Rollouts in argo-rollouts has been stuck on one of its Rollouts for 5 minutes.}
      - {eval_time: 12m, alertname: ArgoRolloutsReconcileHanging, exp_alerts: []}
  - name: only the Rollout that is in trouble is named, and only once
    interval: 1m
    input_series:
      - {series: 'rollout_info{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="a", exported_namespace="shop", name="bad", phase="Abort"}', values: 1x30}
      - {series: 'rollout_info{job="argo-rollouts-metrics", namespace="argo-rollouts", pod="b", exported_namespace="shop", name="bad", phase="Abort"}', values: 1x30}
      - {series: 'rollout_info{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="good", phase="Paused"}', values: 1x30}
      - {series: 'rollout_info{job="argo-rollouts-metrics", namespace="other", exported_namespace="other", name="bad", phase="Abort"}', values: 1x30}
      - {series: 'rollout_reconcile_error{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="bad"}', values: 0+1x30}
      - {series: 'rollout_reconcile_error{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="good"}', values: 0x24 1x5}
      - {series: 'rollout_reconcile_error{job="argo-rollouts-metrics", namespace="other", exported_namespace="other", name="bad"}', values: 0+1x30}
      - {series: 'notification_send_error{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="bad"}', values: 1x19 2x10}
      - {series: 'notification_send_error{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="good"}', values: 1x30}
      - {series: 'notification_send_error{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="first"}', values: _x20 1x10}
      - {series: 'rollout_info{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="first", phase="Paused"}', values: 1x30}
      # This is an AnalysisRun, whose events the default messages skip with an error.
      - {series: 'notification_send_error{job="argo-rollouts-metrics", namespace="argo-rollouts", exported_namespace="shop", name="good-6c4b-2"}', values: _x20 1x10}
      - {series: 'notification_send_error{job="argo-rollouts-metrics", namespace="other", exported_namespace="other", name="bad"}', values: 0+1x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: ArgoRolloutsReleaseFailed
        exp_alerts:
          - exp_labels: {severity: warning, namespace: argo-rollouts, exported_namespace: shop, name: bad, phase: Abort}
            exp_annotations: {summary: Rollout shop/bad is in the phase Abort.}
      - eval_time: 30m
        alertname: ArgoRolloutsReconcileErrors
        exp_alerts:
          - exp_labels: {severity: warning, namespace: argo-rollouts, exported_namespace: shop, name: bad}
            exp_annotations: {summary: The controller keeps failing to reconcile Rollout shop/bad.}
      - eval_time: 30m
        alertname: ArgoRolloutsNotificationsFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: argo-rollouts, exported_namespace: shop, name: bad}
            exp_annotations: {summary: Notifications about Rollout shop/bad are not being delivered.}
          - exp_labels: {severity: warning, namespace: argo-rollouts, exported_namespace: shop, name: first}
            exp_annotations: {summary: Notifications about Rollout shop/first are not being delivered.}
