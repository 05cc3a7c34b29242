# The alerts of the addon controller. A failed hook or rendering raises the shared FitoutObjectStalled.
groups:
- name: fitout-addon
  rules:
  # A hook has no deadline, and the change waits for it.
  - alert: FitoutAddonHookStuck
    expr: max by (namespace, name) (fitout_object_unready{job=~".*", kind="Addon", reason="HookRunning"})
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "A hook of Addon {{ $labels.namespace }}/{{ $labels.name }} has been running for 30 minutes."
      runbook_url: docs/runbook.md#fitoutaddonhookstuck
  - alert: FitoutAddonHelmKilled
    expr: sum(increase(fitout_addon_renders_total{job=~".*", result="killed"}[30m])) > 2
    labels: {severity: warning}
    annotations:
      summary: "Helm keeps being killed, which also delays the other Addons."
      runbook_url: docs/runbook.md#fitoutaddonhelmkilled
