{{- range .Values.cronJobs }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "base.childName" (list $ .name) }}
  labels: {{ include "base.versionedLabels" $ }}
spec:
  schedule: {{ quote .schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      {{- with .timeout }}
      activeDeadlineSeconds: {{ int . }}
      {{- end }}
      {{- if hasKey . "backoffLimit" }}
      backoffLimit: {{ int .backoffLimit }}
      {{- end }}
      template:
        {{- include "base.pod" (dict "root" $ "spec" . "component" (print "cron-" .name) "job" true) | nindent 8 }}
{{- end }}
