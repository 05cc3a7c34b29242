apiVersion: v1
kind: ServiceAccount
metadata: {name: metrics-server}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:metrics-server"}
rules:
- {apiGroups: [""], resources: [nodes/metrics], verbs: [get]}
- {apiGroups: [""], resources: [pods, nodes, namespaces, configmaps], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:metrics-server-aggregated-reader"}
rules:
- {apiGroups: [metrics.k8s.io], resources: [pods, nodes], verbs: [get, list, watch]}
{{- range list
  (list "ClusterRole" "system:metrics-server" "system:metrics-server")
  (list "ClusterRole" "system:auth-delegator" "metrics-server:system:auth-delegator")
  (list "Role" "extension-apiserver-authentication-reader" "metrics-server-auth-reader") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ first . }}Binding
metadata: {name: {{ last . | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ first . }}, name: {{ index . 1 | quote }}}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: metrics-server}]
{{- end }}
