# Run with: promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: a rollback raises one alert from its start until the next change
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="app", state="reconciling", reason="Soaking"}
    values: 1x4 stale
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="app", state="reconciling", reason="RollingBack"}
    values: _x5 1x2 stale
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="app", state="stalled", reason="RolledBack"}
    values: _x8 1x10 stale
  alert_rule_test:
  - {eval_time: 4m, alertname: FitoutRolloutRolledBack, exp_alerts: []}
  - eval_time: 8m
    alertname: FitoutRolloutRolledBack
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, name: app}
      exp_annotations:
        summary: "A change to FleetRollout ns/app failed or was undone. Its clusters return to the last good revision."
        runbook_url: docs/runbook.md#fitoutrolloutrolledback
  - {eval_time: 10m, alertname: FitoutRolloutPaused, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutRolloutRolledBack, exp_alerts: []}

- name: a paused roll-out is critical, and a suspended one is silent
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="app", state="stalled", reason="Paused"}
    values: 1x10
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="other", state="suspended", reason="Suspended"}
    values: 1x10
  alert_rule_test:
  - eval_time: 5m
    alertname: FitoutRolloutPaused
    exp_alerts:
    - exp_labels: {severity: critical, namespace: ns, name: app}
      exp_annotations:
        summary: "A change to FleetRollout ns/app failed, and is still on its clusters."
        runbook_url: docs/runbook.md#fitoutrolloutpaused
  - {eval_time: 5m, alertname: FitoutRolloutRolledBack, exp_alerts: []}

- name: a rollback that does not finish is critical
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="app", state="stalled", reason="RollbackFailed"}
    values: 1x10
  alert_rule_test:
  - eval_time: 5m
    alertname: FitoutRolloutPaused
    exp_alerts:
    - exp_labels: {severity: critical, namespace: ns, name: app}
      exp_annotations:
        summary: "A change to FleetRollout ns/app failed, and is still on its clusters."
        runbook_url: docs/runbook.md#fitoutrolloutpaused

- name: a roll-out may soak and wait for a day
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="app", state="reconciling", reason="Soaking"}
    values: 1x599 stale
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="app", state="reconciling", reason="AwaitingApproval"}
    values: _x600 1x900
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app-east", state="reconciling", reason="Progressing"}
    values: 1x1500
  alert_rule_test:
  - {eval_time: 23h, alertname: FitoutRolloutUnfinished, exp_alerts: []}
  - eval_time: 24h10m
    alertname: FitoutRolloutUnfinished
    exp_alerts:
    - exp_labels: {severity: info, namespace: ns, name: app}
      exp_annotations:
        summary: "FleetRollout ns/app has been rolling out for a day."
        runbook_url: docs/runbook.md#fitoutrolloutunfinished
