# Written by `cargo xtask generate`. Do not edit.
annotations:
  fitout.dev/program: fitout-managed-resource
  fitout.dev/resources: managedresources.fitout.dev
apiVersion: v2
appVersion: "0.2.0"
dependencies:
- name: fitout-library
  repository: file://../fitout-library
  version: 1.x
description: The fitout controller for ManagedResource
kubeVersion: ">=1.33.0-0"
name: fitout-managed-resource
version: "0.2.0"
