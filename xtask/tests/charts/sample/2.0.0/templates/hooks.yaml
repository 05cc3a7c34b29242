{{- range $index, $event := list "pre-install" "post-install" "pre-upgrade" "post-upgrade" "pre-delete" "post-delete" "test" }}
{{- range $name, $weight := dict "a" "10" "b" "-1" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $event }}-{{ $name }}
  annotations:
    helm.sh/hook: {{ $event }}
    helm.sh/hook-weight: "{{ $weight }}"
    helm.sh/hook-delete-policy: {{ eq $name "a" | ternary "hook-succeeded" "before-hook-creation" }}
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: hook}]}
{{- end }}
{{- end }}
