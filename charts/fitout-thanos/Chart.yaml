# Written by `cargo xtask generate`. Do not edit.
annotations:
  fitout.dev/program: fitout-thanos
  fitout.dev/resources: thanosfederations.fitout.dev,thanosendpoints.fitout.dev
apiVersion: v2
appVersion: "0.2.0"
dependencies:
- name: fitout-library
  repository: file://../fitout-library
  version: 1.x
description: The fitout controller for ThanosFederation and ThanosEndpoint
kubeVersion: ">=1.33.0-0"
name: fitout-thanos
version: "0.2.0"
