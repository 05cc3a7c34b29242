# Written by `cargo xtask generate`. Do not edit.
ClusterRole:
- apiGroups:
  - ""
  resources:
  - namespaces
  - secrets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - fitout.dev
  resources:
  - notifiers
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - fitout.dev
  resources:
  - "*"
  verbs:
  - list
  - watch
- apiGroups:
  - fitout.dev
  resources:
  - notifiers/status
  verbs:
  - patch
Role:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
  - watch
