# Written by `cargo xtask generate`. Do not edit.
groups:
- name: fitout-event-logger
  rules:
  - alert: FitoutEventsNotLogged
    annotations:
      runbook_url: docs/runbook.md#fitouteventsnotlogged
      summary: >-
        The agent of EventLogger {{ $labels.namespace }}/{{ $labels.name }} reads no
        Events from the {{ $labels.origin }}.
    expr: |
      max by (namespace, name, origin) (
        label_replace(fitout_event_source_up, "name", "$1", "app_kubernetes_io_instance", "(.+)")
      ) == 0
      unless on (namespace, name) fitout_object_unready{kind="EventLogger", reason=~"ClusterUnreachable|Suspended"}
    for: 5m
    labels:
      severity: warning
