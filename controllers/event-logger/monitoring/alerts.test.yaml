# Run with: promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: an agent that reads nothing raises the alert, unless another pod reads or its cluster is down for all
  interval: 1m
  input_series:
  - series: fitout_event_source_up{namespace="ns", app_kubernetes_io_instance="cut-off", origin="target"}
    values: 0x10
  - series: fitout_event_source_up{namespace="ns", app_kubernetes_io_instance="two", origin="target", pod="standby"}
    values: 0x10
  - series: fitout_event_source_up{namespace="ns", app_kubernetes_io_instance="two", origin="target", pod="leader"}
    values: 1x10
  - series: fitout_event_source_up{namespace="ns", app_kubernetes_io_instance="down", origin="target"}
    values: 0x10
  - series: fitout_object_unready{kind="EventLogger", namespace="ns", name="down", reason="ClusterUnreachable"}
    values: 1x10
  alert_rule_test:
  - {eval_time: 4m, alertname: FitoutEventsNotLogged, exp_alerts: []}
  - eval_time: 6m
    alertname: FitoutEventsNotLogged
    exp_alerts:
    - exp_labels: {severity: warning, namespace: ns, name: cut-off, origin: target}
      exp_annotations:
        summary: "The agent of EventLogger ns/cut-off reads no Events from the target."
        runbook_url: docs/runbook.md#fitouteventsnotlogged
