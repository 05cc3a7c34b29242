# Written by `cargo xtask generate`. Do not edit.
groups:
- name: fitout-fleet
  rules:
  - alert: FitoutRolloutRolledBack
    annotations:
      runbook_url: docs/runbook.md#fitoutrolloutrolledback
      summary: >-
        A change to FleetRollout {{ $labels.namespace }}/{{ $labels.name }} failed or
        was undone. Its clusters return to the last good revision.
    expr: >-
      max by (namespace, name) (fitout_object_unready{job=~".*", kind="FleetRollout",
      reason=~"RollingBack|RolledBack"})
    for: 1m
    labels:
      severity: warning
  - alert: FitoutRolloutPaused
    annotations:
      runbook_url: docs/runbook.md#fitoutrolloutpaused
      summary: >-
        A change to FleetRollout {{ $labels.namespace }}/{{ $labels.name }} failed, and
        is still on its clusters.
    expr: >-
      max by (namespace, name) (fitout_object_unready{job=~".*", kind="FleetRollout",
      reason=~"Paused|RollbackFailed"})
    for: 1m
    labels:
      severity: critical
  - alert: FitoutRolloutUnfinished
    annotations:
      runbook_url: docs/runbook.md#fitoutrolloutunfinished
      summary: >-
        FleetRollout {{ $labels.namespace }}/{{ $labels.name }} has been rolling out
        for a day.
    expr: |
      max by (namespace, name) (
        fitout_object_unready{job=~".*", kind="FleetRollout", reason=~"Progressing|Soaking|AwaitingApproval"}
      )
    for: 24h
    labels:
      severity: info
