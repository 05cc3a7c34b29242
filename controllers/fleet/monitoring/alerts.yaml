# The alerts of the fleet controller. A roll-out that is blocked or degraded raises the shared FitoutObjectStalled.
groups:
- name: fitout-fleet
  rules:
  # The fleet is on its good revision again, so this can wait for the morning.
  - alert: FitoutRolloutRolledBack
    expr: max by (namespace, name) (fitout_object_unready{job=~".*", kind="FleetRollout", reason=~"RollingBack|RolledBack"})
    for: 1m
    labels: {severity: warning}
    annotations:
      summary: "A change to FleetRollout {{ $labels.namespace }}/{{ $labels.name }} failed or was undone. Its clusters return to the last good revision."
      runbook_url: docs/runbook.md#fitoutrolloutrolledback

  - alert: FitoutRolloutPaused
    expr: max by (namespace, name) (fitout_object_unready{job=~".*", kind="FleetRollout", reason=~"Paused|RollbackFailed"})
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: "A change to FleetRollout {{ $labels.namespace }}/{{ $labels.name }} failed, and is still on its clusters."
      runbook_url: docs/runbook.md#fitoutrolloutpaused

  # Without the reason among its labels, the wait goes on from one wave to the next.
  - alert: FitoutRolloutUnfinished
    expr: |
      max by (namespace, name) (
        fitout_object_unready{job=~".*", kind="FleetRollout", reason=~"Progressing|Soaking|AwaitingApproval"}
      )
    for: 24h
    labels: {severity: info}
    annotations:
      summary: "FleetRollout {{ $labels.namespace }}/{{ $labels.name }} has been rolling out for a day."
      runbook_url: docs/runbook.md#fitoutrolloutunfinished
