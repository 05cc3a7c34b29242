# Written by `cargo xtask generate`. Do not edit.
groups:
- name: fitout-notifier
  rules:
  - alert: FitoutNotificationsUndelivered
    annotations:
      runbook_url: docs/runbook.md#fitoutnotificationsundelivered
      summary: >-
        The receiver of Notifier {{ $labels.namespace }}/{{ $labels.name }} accepts no
        messages.
    expr: >-
      max by (namespace, name) (fitout_object_unready{job=~".*", kind="Notifier",
      reason="DeliveryFailed"})
    for: 5m
    labels:
      severity: warning
