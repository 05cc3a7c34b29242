# Run with: promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: a receiver that stays down raises the alert, and a short outage or a suspension does not
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="Notifier", namespace="ns", name="dead", state="reconciling", reason="DeliveryFailed"}
    values: 1x10
  - series: fitout_object_unready{kind="Notifier", namespace="ns", name="brief", state="reconciling", reason="DeliveryFailed"}
    values: 1x2 stale
  - series: fitout_object_unready{kind="Notifier", namespace="ns", name="off", state="suspended", reason="Suspended"}
    values: 1x10
  alert_rule_test:
  - {eval_time: 4m, alertname: FitoutNotificationsUndelivered, exp_alerts: []}
  - eval_time: 6m
    alertname: FitoutNotificationsUndelivered
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, name: dead}
      exp_annotations:
        summary: "The receiver of Notifier ns/dead accepts no messages."
        runbook_url: docs/runbook.md#fitoutnotificationsundelivered
