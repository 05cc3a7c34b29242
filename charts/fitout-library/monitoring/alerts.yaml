# The alerts of every controller, as a plain Prometheus rule file. Each cause raises one of them, and a suspended
# object none.
#
# A chart replaces the matcher job=~".*" with the labels of its own release. Selectors without it look across releases.
groups:
- name: fitout
  rules:
  # Without the reason among its labels, a change of reason does not start the wait again.
  # Left out: an object that shares its cluster's fault, or whose dependency has an alert of its own; and a
  # roll-out, which may rightly take hours, and has its own alerts.
  - alert: FitoutObjectNotReady
    expr: |
      max by (kind, namespace, name, cluster) (
        fitout_object_unready{job=~".*", state="reconciling", reason!~"Contested|DeliveryFailed|Frozen|Suspended"}
        unless fitout_object_unready{kind="TargetCluster", reason="ClusterUnreachable"}
        unless fitout_object_unready{kind="FleetRollout", reason=~"Progressing|Soaking|AwaitingApproval|RollingBack"}
        unless on (namespace, cluster, reason) label_replace(
          label_replace(fitout_object_unready{kind="TargetCluster", reason!="Progressing"}, "cluster", "$1", "name", "(.+)"),
          "reason", "ClusterUnreachable", "reason", "Suspended|Deleting"
        )
        unless (
          fitout_object_unready{reason="DependencyNotReady"}
          and on (kind, namespace) fitout_object_unready{reason!="DependencyNotReady", state!="suspended"}
        )
      )
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been ready for 15 minutes."
      runbook_url: docs/runbook.md#fitoutobjectnotready

  - alert: FitoutObjectStalled
    expr: |
      max by (kind, namespace, name, cluster, reason) (
        fitout_object_unready{job=~".*", state="stalled", reason!="PruneHeld"}
        unless fitout_object_unready{kind="FleetRollout", reason=~"RolledBack|RollbackFailed|Paused"}
        unless on (namespace, cluster, reason)
          label_replace(fitout_object_unready{kind="TargetCluster"}, "cluster", "$1", "name", "(.+)")
      )
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stalled: {{ $labels.reason }}."
      runbook_url: docs/runbook.md#fitoutobjectstalled

  - alert: FitoutPruneHeld
    expr: max by (kind, namespace, name, cluster) (fitout_object_unready{job=~".*", state="stalled", reason="PruneHeld"})
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is holding a deletion until someone confirms it."
      runbook_url: docs/runbook.md#fitoutpruneheld

  - alert: FitoutFieldContested
    expr: max by (kind, namespace, name, cluster) (fitout_object_unready{job=~".*", state="reconciling", reason="Contested"})
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "Another writer keeps changing what {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} applies."
      runbook_url: docs/runbook.md#fitoutfieldcontested

  # From the TargetCluster, not fitout_cluster_reachable, which every controller that uses the cluster reports.
  - alert: FitoutClusterUnreachable
    expr: |
      max by (namespace, cluster) (
        label_replace(
          fitout_object_unready{job=~".*", kind="TargetCluster", state="reconciling", reason="ClusterUnreachable"},
          "cluster", "$1", "name", "(.+)"
        )
      )
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "The cluster {{ $labels.namespace }}/{{ $labels.cluster }} does not answer, or rejects its credentials."
      runbook_url: docs/runbook.md#fitoutclusterunreachable

  # A token may live an hour, and is renewed with a fifth of that left. So "soon" is a tenth of the most that it had
  # left in the last two days, or two weeks for a certificate. An object that is not ready has an alert already.
  - alert: FitoutCredentialExpiring
    expr: |
      (
        min by (kind, namespace, name, credential) (fitout_credential_expiry_timestamp_seconds{job=~".*"}) - time()
        < 0.1 * max_over_time(
          (min by (kind, namespace, name, credential) (fitout_credential_expiry_timestamp_seconds{job=~".*"}) - time())[2d:5m]
        )
        or
        min by (kind, namespace, name, credential) (
          fitout_credential_expiry_timestamp_seconds{job=~".*", credential=~"ca|.*certificate"}
        ) - time() < 14 * 86400
      )
      unless on (kind, namespace, name) fitout_object_unready
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: "The {{ $labels.credential }} of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is near its expiry."
      runbook_url: docs/runbook.md#fitoutcredentialexpiring

  - alert: FitoutWatchFailing
    expr: max by (namespace, app_kubernetes_io_name, app_kubernetes_io_instance) (fitout_watches_failing{job=~".*"}) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'A watch of {{ or $labels.app_kubernetes_io_name "fitout" }} keeps failing, so it may miss changes.'
      runbook_url: docs/runbook.md#fitoutwatchfailing

  - alert: FitoutNoLeader
    expr: |
      max by (namespace, app_kubernetes_io_name, app_kubernetes_io_instance) (fitout_leader{job=~".*"}) == 0
      or absent(fitout_leader{job=~".*"})
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: 'No replica of {{ or $labels.app_kubernetes_io_name "fitout" }} is the leader, so its objects are not reconciled.'
      runbook_url: docs/runbook.md#fitoutnoleader
