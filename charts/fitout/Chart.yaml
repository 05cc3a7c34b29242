# Written by `cargo xtask generate`. Do not edit.
apiVersion: v2
appVersion: "0.2.0"
dependencies:
- alias: activegate
  condition: activegate.enabled
  name: fitout-activegate
  repository: file://../fitout-activegate
  version: "0.2.0"
- alias: addon
  condition: addon.enabled
  name: fitout-addon
  repository: file://../fitout-addon
  version: "0.2.0"
- alias: cluster
  condition: cluster.enabled
  name: fitout-cluster
  repository: file://../fitout-cluster
  version: "0.2.0"
- alias: event-logger
  condition: event-logger.enabled
  name: fitout-event-logger
  repository: file://../fitout-event-logger
  version: "0.2.0"
- alias: fleet
  condition: fleet.enabled
  name: fitout-fleet
  repository: file://../fitout-fleet
  version: "0.2.0"
- alias: managed-resource
  condition: managed-resource.enabled
  name: fitout-managed-resource
  repository: file://../fitout-managed-resource
  version: "0.2.0"
- alias: metrics-server
  condition: metrics-server.enabled
  name: fitout-metrics-server
  repository: file://../fitout-metrics-server
  version: "0.2.0"
- alias: notifier
  condition: notifier.enabled
  name: fitout-notifier
  repository: file://../fitout-notifier
  version: "0.2.0"
- alias: region
  condition: region.enabled
  name: fitout-region
  repository: file://../fitout-region
  version: "0.2.0"
- alias: thanos
  condition: thanos.enabled
  name: fitout-thanos
  repository: file://../fitout-thanos
  version: "0.2.0"
- alias: vault-policy
  condition: vault-policy.enabled
  name: fitout-vault-policy
  repository: file://../fitout-vault-policy
  version: "0.2.0"
description: Every fitout controller, with a switch for each
kubeVersion: ">=1.33.0-0"
name: fitout
version: "0.2.0"
