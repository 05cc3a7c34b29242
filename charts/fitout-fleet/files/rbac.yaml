# Written by `cargo xtask generate`. Do not edit.
ClusterRole:
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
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
  - "*"
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - fitout.dev
  resources:
  - fleetrollouts
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - fitout.dev
  resources:
  - fleetrollouts/status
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
