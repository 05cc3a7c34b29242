# Run with: promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: a hook may take half an hour
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="Addon", namespace="ns", name="app", state="reconciling", reason="HookRunning"}
    values: 1x40
  alert_rule_test:
  - {eval_time: 25m, alertname: FitoutAddonHookStuck, exp_alerts: []}
  - eval_time: 35m
    alertname: FitoutAddonHookStuck
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, name: app}
      exp_annotations:
        summary: "A hook of Addon ns/app has been running for 30 minutes."
        runbook_url: docs/runbook.md#fitoutaddonhookstuck

- name: one killed Helm is no alert, and several are
  interval: 1m
  input_series:
  - series: fitout_addon_renders_total{result="killed"}
    values: 0x9 1x29 2+1x10
  alert_rule_test:
  - {eval_time: 30m, alertname: FitoutAddonHelmKilled, exp_alerts: []}
  - eval_time: 48m
    alertname: FitoutAddonHelmKilled
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: "Helm keeps being killed, which also delays the other Addons."
        runbook_url: docs/runbook.md#fitoutaddonhelmkilled
