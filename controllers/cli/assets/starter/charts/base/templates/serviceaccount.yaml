apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote .Values.name }}
  labels: {{ include "base.versionedLabels" . }}
