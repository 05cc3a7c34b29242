# Written by `cargo xtask generate`. Do not edit.
groups:
- name: fitout-addon
  rules:
  - alert: FitoutAddonHookStuck
    annotations:
      runbook_url: docs/runbook.md#fitoutaddonhookstuck
      summary: >-
        A hook of Addon {{ $labels.namespace }}/{{ $labels.name }} has been running for
        30 minutes.
    expr: >-
      max by (namespace, name) (fitout_object_unready{job=~".*", kind="Addon",
      reason="HookRunning"})
    for: 30m
    labels:
      severity: warning
  - alert: FitoutAddonHelmKilled
    annotations:
      runbook_url: docs/runbook.md#fitoutaddonhelmkilled
      summary: Helm keeps being killed, which also delays the other Addons.
    expr: sum(increase(fitout_addon_renders_total{job=~".*", result="killed"}[30m])) > 2
    labels:
      severity: warning
