# What `fitout apply` writes for a region with one service. You write a repository instead: see docs/tasks/regions.md.
apiVersion: fitout.dev/v1alpha1
kind: Region
metadata:
  name: sample
spec:
  # Not contacted, since the service has no secrets.
  vault:
    url: https://vault.example.com
    auth:
      tokenSecretRef: {name: vault-token}
---
# A chart whose one template puts the service's env in a ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sample-chart-2cd194fe4370ccfc
  labels: {fitout.dev/region: sample, fitout.dev/chart: v1}
binaryData:
  chart.tar.gz: H4sIAAAAAAACA+3UsU7EMAwG4Mx5Cj9BSHrtIXW9DQkGhtstnSkRTVo1uUqo6rsTHSAEC1NvgP9bHNke8/vwzFM2rxx6tRlb7Ov6Uouf1dqm+Xpf+rf7XaXIqis4p8wTkfqnePRHmZIfYktzpSMHaambRLKPnZ4/R85YY7WCvyZLGHvOkm4Cjxvdgd/y75rqe/6d29XI//Xz7/SLj6eWDkN88t09jzpI5hNnbml5Pw3LQuZReuEk5qF0aF1X/bGxUB7u0hDJHLk/SzISZ1N+l49lC8cDAAAAAAAAAAAAAAAAAAAAYBNvEs1LqwAoAAA=
---
apiVersion: fitout.dev/v1alpha1
kind: ServiceManifest
metadata:
  name: sample-greeting
  labels: {fitout.dev/region: sample}
spec:
  region: sample
  service: greeting
  clusterRef: {name: east}
  targetNamespace: default
  chart: 2cd194fe4370ccfc5ee60c1405c32229a682f1b484f9970b00f7a18f9a115168
  vaultPath: sample/greeting
  context: {region: sample}
  values:
    version: 1.0.0
    env:
      GREETING: Hello from {{ region }}
