# The alert of the notifier. A Notifier that cannot be used as it is raises the shared FitoutObjectStalled.
groups:
- name: fitout-notifier
  rules:
  - alert: FitoutNotificationsUndelivered
    expr: max by (namespace, name) (fitout_object_unready{job=~".*", kind="Notifier", reason="DeliveryFailed"})
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "The receiver of Notifier {{ $labels.namespace }}/{{ $labels.name }} accepts no messages."
      runbook_url: docs/runbook.md#fitoutnotificationsundelivered
