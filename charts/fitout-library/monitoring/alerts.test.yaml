# Run with: promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: an object stays unready, while its reason changes
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="reconciling", reason="Progressing"}
    values: 1x9 stale
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="reconciling", reason="Unhealthy"}
    values: _x10 1x10 stale
  alert_rule_test:
  - {eval_time: 14m, alertname: FitoutObjectNotReady, exp_alerts: []}
  - eval_time: 16m
    alertname: FitoutObjectNotReady
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, kind: ManagedResource, name: app, cluster: east}
      exp_annotations:
        summary: "ManagedResource ns/app has not been ready for 15 minutes."
        runbook_url: docs/runbook.md#fitoutobjectnotready
  - {eval_time: 16m, alertname: FitoutObjectStalled, exp_alerts: []}
  - {eval_time: 22m, alertname: FitoutObjectNotReady, exp_alerts: []}

- name: a stalled object raises one alert, and what depends on it none
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="stalled", reason="Conflict"}
    values: 1x30
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="later", cluster="east", state="reconciling", reason="DependencyNotReady"}
    values: 1x30
  alert_rule_test:
  - {eval_time: 4m, alertname: FitoutObjectStalled, exp_alerts: []}
  - eval_time: 20m
    alertname: FitoutObjectStalled
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, kind: ManagedResource, name: app, cluster: east, reason: Conflict}
      exp_annotations:
        summary: "ManagedResource ns/app is stalled: Conflict."
        runbook_url: docs/runbook.md#fitoutobjectstalled
  - {eval_time: 20m, alertname: FitoutObjectNotReady, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutPruneHeld, exp_alerts: []}

- name: a dependency that does not exist
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="reconciling", reason="DependencyNotReady"}
    values: 1x30
  alert_rule_test:
  - eval_time: 20m
    alertname: FitoutObjectNotReady
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, kind: ManagedResource, name: app, cluster: east}
      exp_annotations:
        summary: "ManagedResource ns/app has not been ready for 15 minutes."
        runbook_url: docs/runbook.md#fitoutobjectnotready

- name: a held prune raises only its own alert
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="stalled", reason="PruneHeld"}
    values: 1x30
  alert_rule_test:
  - {eval_time: 4m, alertname: FitoutPruneHeld, exp_alerts: []}
  - eval_time: 20m
    alertname: FitoutPruneHeld
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, kind: ManagedResource, name: app, cluster: east}
      exp_annotations:
        summary: "ManagedResource ns/app is holding a deletion until someone confirms it."
        runbook_url: docs/runbook.md#fitoutpruneheld
  - {eval_time: 20m, alertname: FitoutObjectStalled, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutObjectNotReady, exp_alerts: []}

- name: a contested field raises only its own alert
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="reconciling", reason="Contested"}
    values: 1x30
  alert_rule_test:
  - {eval_time: 9m, alertname: FitoutFieldContested, exp_alerts: []}
  - eval_time: 20m
    alertname: FitoutFieldContested
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, kind: ManagedResource, name: app, cluster: east}
      exp_annotations:
        summary: "Another writer keeps changing what ManagedResource ns/app applies."
        runbook_url: docs/runbook.md#fitoutfieldcontested
  - {eval_time: 20m, alertname: FitoutObjectNotReady, exp_alerts: []}

- name: a cluster that is down raises one alert, however many objects it has
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="TargetCluster", namespace="ns", name="east", state="reconciling", reason="ClusterUnreachable"}
    values: 1x30
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="reconciling", reason="ClusterUnreachable"}
    values: 1x30
  - series: fitout_object_unready{kind="MetricsServer", namespace="ns", name="metrics", cluster="east", state="reconciling", reason="ClusterUnreachable"}
    values: 1x30
  alert_rule_test:
  - {eval_time: 4m, alertname: FitoutClusterUnreachable, exp_alerts: []}
  - eval_time: 20m
    alertname: FitoutClusterUnreachable
    exp_alerts:
    - exp_labels: {severity: critical, namespace: ns, cluster: east}
      exp_annotations:
        summary: "The cluster ns/east does not answer, or rejects its credentials."
        runbook_url: docs/runbook.md#fitoutclusterunreachable
  - {eval_time: 20m, alertname: FitoutObjectNotReady, exp_alerts: []}

- name: a cluster that only one controller cannot reach shows in its objects
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="reconciling", reason="ClusterUnreachable"}
    values: 1x30
  alert_rule_test:
  - {eval_time: 20m, alertname: FitoutClusterUnreachable, exp_alerts: []}
  - eval_time: 20m
    alertname: FitoutObjectNotReady
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, kind: ManagedResource, name: app, cluster: east}
      exp_annotations:
        summary: "ManagedResource ns/app has not been ready for 15 minutes."
        runbook_url: docs/runbook.md#fitoutobjectnotready

- name: a bad kubeconfig stalls the cluster, and its objects stay silent
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="TargetCluster", namespace="ns", name="east", state="stalled", reason="UnsafeKubeconfig"}
    values: 1x30
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="stalled", reason="UnsafeKubeconfig"}
    values: 1x30
  alert_rule_test:
  - eval_time: 20m
    alertname: FitoutObjectStalled
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, kind: TargetCluster, name: east, reason: UnsafeKubeconfig}
      exp_annotations:
        summary: "TargetCluster ns/east is stalled: UnsafeKubeconfig."
        runbook_url: docs/runbook.md#fitoutobjectstalled
  - {eval_time: 20m, alertname: FitoutClusterUnreachable, exp_alerts: []}

- name: suspended objects, and objects on a suspended cluster that is down, are silent
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="a", state="suspended", reason="PruneHeld"}
    values: 1x30
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="b", state="suspended", reason="Contested"}
    values: 1x30
  - series: fitout_object_unready{kind="EventLogger", namespace="ns", name="app", state="suspended", reason="Suspended"}
    values: 1x30
  - series: fitout_credential_expiry_timestamp_seconds{kind="EventLogger", namespace="ns", name="app", credential="token"}
    values: 60x30
  - series: fitout_object_unready{kind="TargetCluster", namespace="ns", name="east", state="suspended", reason="Suspended"}
    values: 1x30
  - series: fitout_object_unready{kind="ManagedResource", namespace="ns", name="app", cluster="east", state="reconciling", reason="ClusterUnreachable"}
    values: 1x30
  alert_rule_test:
  - {eval_time: 20m, alertname: FitoutObjectNotReady, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutObjectStalled, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutPruneHeld, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutFieldContested, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutClusterUnreachable, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutCredentialExpiring, exp_alerts: []}

- name: roll-outs are left to their own alerts
  interval: 1m
  input_series:
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="a", state="reconciling", reason="Soaking"}
    values: 1x30
  - series: fitout_object_unready{kind="FleetRollout", namespace="ns", name="b", state="stalled", reason="RolledBack"}
    values: 1x30
  alert_rule_test:
  - {eval_time: 20m, alertname: FitoutObjectNotReady, exp_alerts: []}
  - {eval_time: 20m, alertname: FitoutObjectStalled, exp_alerts: []}

- name: of two tokens that live an hour, one is renewed in time
  interval: 1m
  input_series:
  - series: fitout_credential_expiry_timestamp_seconds{kind="EventLogger", namespace="ns", name="app", credential="token"}
    values: 3600x70
  - series: fitout_credential_expiry_timestamp_seconds{kind="EventLogger", namespace="ns", name="renewed", credential="token"}
    values: 3600x47 6480x22
  alert_rule_test:
  - {eval_time: 50m, alertname: FitoutCredentialExpiring, exp_alerts: []}
  - eval_time: 58m
    alertname: FitoutCredentialExpiring
    exp_alerts:
    - exp_labels: {severity: critical, namespace: ns, kind: EventLogger, name: app, credential: token}
      exp_annotations:
        summary: "The token of EventLogger ns/app is near its expiry."
        runbook_url: docs/runbook.md#fitoutcredentialexpiring

- name: a certificate has less than two weeks left
  interval: 1m
  input_series:
  - series: fitout_credential_expiry_timestamp_seconds{kind="EventLogger", namespace="ns", name="app", credential="serving-certificate"}
    values: 1210200x30
  - series: fitout_credential_expiry_timestamp_seconds{kind="EventLogger", namespace="ns", name="app", credential="ca"}
    values: 300000000x30
  alert_rule_test:
  - {eval_time: 9m, alertname: FitoutCredentialExpiring, exp_alerts: []}
  - eval_time: 20m
    alertname: FitoutCredentialExpiring
    exp_alerts:
    - exp_labels: {severity: critical, namespace: ns, kind: EventLogger, name: app, credential: serving-certificate}
      exp_annotations:
        summary: "The serving-certificate of EventLogger ns/app is near its expiry."
        runbook_url: docs/runbook.md#fitoutcredentialexpiring

- name: one shard fails over, and another loses its leader
  interval: 1m
  input_series:
  - series: fitout_leader{namespace="ns", app_kubernetes_io_name="fitout-fleet", app_kubernetes_io_instance="eu", pod="a"}
    values: 1x9 stale
  - series: fitout_leader{namespace="ns", app_kubernetes_io_name="fitout-fleet", app_kubernetes_io_instance="eu", pod="b"}
    values: 0x10 1x20
  - series: fitout_leader{namespace="ns", app_kubernetes_io_name="fitout-fleet", app_kubernetes_io_instance="us", pod="c"}
    values: 1x9 0x20
  alert_rule_test:
  - {eval_time: 14m, alertname: FitoutNoLeader, exp_alerts: []}
  - eval_time: 16m
    alertname: FitoutNoLeader
    exp_alerts:
    - exp_labels: {severity: critical, namespace: ns, app_kubernetes_io_name: fitout-fleet, app_kubernetes_io_instance: us}
      exp_annotations:
        summary: "No replica of fitout-fleet is the leader, so its objects are not reconciled."
        runbook_url: docs/runbook.md#fitoutnoleader

- name: every pod is gone
  interval: 1m
  input_series:
  - series: fitout_leader{namespace="ns", app_kubernetes_io_name="fitout-fleet", app_kubernetes_io_instance="eu", pod="a"}
    values: 1x9 stale
  alert_rule_test:
  - {eval_time: 9m, alertname: FitoutNoLeader, exp_alerts: []}
  - eval_time: 16m
    alertname: FitoutNoLeader
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: "No replica of fitout is the leader, so its objects are not reconciled."
        runbook_url: docs/runbook.md#fitoutnoleader

- name: a watch keeps failing, and recovers
  interval: 1m
  input_series:
  - series: fitout_watches_failing{namespace="ns", app_kubernetes_io_name="fitout-fleet", app_kubernetes_io_instance="fitout"}
    values: 2x17 0x5
  alert_rule_test:
  - {eval_time: 14m, alertname: FitoutWatchFailing, exp_alerts: []}
  - eval_time: 16m
    alertname: FitoutWatchFailing
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, app_kubernetes_io_name: fitout-fleet, app_kubernetes_io_instance: fitout}
      exp_annotations:
        summary: "A watch of fitout-fleet keeps failing, so it may miss changes."
        runbook_url: docs/runbook.md#fitoutwatchfailing
  - {eval_time: 20m, alertname: FitoutWatchFailing, exp_alerts: []}
