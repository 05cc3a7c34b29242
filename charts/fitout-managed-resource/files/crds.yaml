---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fitout.dev/content: Secret secretRefs[].name, ConfigMap configMapRefs[].name
    helm.sh/resource-policy: keep
  name: managedresources.fitout.dev
spec:
  group: fitout.dev
  names:
    categories:
    - fitout
    kind: ManagedResource
    plural: managedresources
    singular: managedresource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterRef.name
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Keeps any manifests applied to a cluster.
        properties:
          spec:
            description: "The manifests, and where they go. Limits: 5,000 objects and 32 MiB unpacked."
            properties:
              adopt:
                description: Take over objects that exist and have no owner.
                type: boolean
              clusterRef:
                description: >-
                  A TargetCluster in the same namespace. Absent means the hub. It cannot be
                  changed, added or removed.
                nullable: true
                properties:
                  name:
                    description: Its name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              configMapRefs:
                description: >-
                  ConfigMaps in this namespace, read like secretRefs. Diffs show their values, so
                  they may hold no Secret.
                items:
                  description: An object in the same namespace.
                  properties:
                    name:
                      description: Its name.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it applied (Delete, the default) or
                  leaves that in place (Orphan).
                enum:
                - Delete
                - Orphan
                type: string
              dependsOn:
                description: >-
                  Objects in this namespace that must be Ready before anything is applied. Their
                  deletion waits for this one's.
                items:
                  description: Another fitout object in the same namespace. For the field `dependsOn`.
                  properties:
                    kind:
                      description: Its kind, which may be any fitout kind. Absent means the kind of this object.
                      maxLength: 63
                      nullable: true
                      pattern: ^[A-Z][A-Za-z0-9]*$
                      type: string
                    name:
                      description: Its name.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                type: array
              healthChecks:
                description: CEL expressions that decide the health of a kind, instead of the built-in rules.
                items:
                  description: >-
                    How to judge one kind. The first of inProgress, failed and current that is true
                    decides; with none it is in progress.
                  properties:
                    apiVersion:
                      description: >-
                        The group and version of the kind. The check holds for every version of that
                        group.
                      type: string
                    current:
                      description: True while an object is healthy.
                      maxLength: 1024
                      type: string
                    failed:
                      description: True when an object has failed.
                      maxLength: 1024
                      nullable: true
                      type: string
                    inProgress:
                      description: True while an object is still progressing.
                      maxLength: 1024
                      nullable: true
                      type: string
                    kind:
                      description: The kind.
                      type: string
                  required:
                  - apiVersion
                  - current
                  - kind
                  type: object
                maxItems: 64
                type: array
              ignoreFields:
                description: >-
                  Fields that are set when an object is created. Later changes to them are not
                  reverted.
                items:
                  description: Fields of some objects that are left to others.
                  properties:
                    paths:
                      description: JSON pointers, such as /spec/replicas. A * stands for every key or item.
                      items:
                        type: string
                      minItems: 1
                      type: array
                    target:
                      description: The objects. Absent means all.
                      properties:
                        group:
                          description: Their API group, which is empty for the core kinds.
                          nullable: true
                          type: string
                        kind:
                          description: Their kind.
                          nullable: true
                          type: string
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: Labels in their manifests.
                          type: object
                        name:
                          description: Their name.
                          nullable: true
                          type: string
                        namespace:
                          description: Their namespace.
                          nullable: true
                          type: string
                      type: object
                  required:
                  - paths
                  type: object
                type: array
              injectLabels:
                additionalProperties:
                  type: string
                description: Labels for every object. Selectors and pod templates are left as they are.
                type: object
              objects:
                description: "Objects, written inline. Secrets may not be: put them in secretRefs."
                items:
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                  required:
                  - apiVersion
                  - kind
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: "a Secret may not be written inline: put its manifest in a Secret, and name that in spec.secretRefs"
                    rule: self.kind != 'Secret' || self.apiVersion != 'v1'
                maxItems: 5000
                type: array
              secretRefs:
                description: >-
                  Secrets in this namespace. Each key holds YAML or JSON as kubectl takes it;
                  gzip if the key ends in .gz.
                items:
                  description: An object in the same namespace.
                  properties:
                    name:
                      description: Its name.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                type: array
              serviceAccountName:
                description: |-
                  The ServiceAccount in this namespace as which the hub is read and written.
                  Outside the admin namespaces, an object with no clusterRef must name one.
                maxLength: 253
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              suspend:
                description: >-
                  Stop reconciling this object. Its deletion waits too, unless deletionPolicy is
                  Orphan.
                type: boolean
              targetNamespace:
                default: default
                description: The namespace of the objects that name none.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
            type: object
            x-kubernetes-validations:
            - message: "clusterRef cannot be changed, added or removed: create another object instead"
              rule: >-
                has(self.clusterRef) == has(oldSelf.clusterRef) && (!has(self.clusterRef) ||
                self.clusterRef.name == oldSelf.clusterRef.name)
          status:
            default:
              observedGeneration: -1
            description: What the controller last saw and did.
            properties:
              appliedVersion:
                description: "The version that was last applied in full: that of a chart, a commit or an image, or else a checksum of the spec."
                nullable: true
                type: string
              conditions:
                description: Ready, Reconciling and Stalled, as kstatus defines them.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              defaultImage:
                description: The default image in use. A newer one is taken at the next change of spec.
                nullable: true
                properties:
                  generation:
                    description: The generation at which it was chosen.
                    format: int64
                    type: integer
                  image:
                    description: The image.
                    type: string
                required:
                - generation
                - image
                type: object
              inventory:
                description: Every object that was, or is about to be, applied.
                nullable: true
                properties:
                  before:
                    description: How many objects there were before a change whose prune is still to come.
                    format: int32
                    nullable: true
                    type: integer
                  cluster:
                    description: The identity of the target.
                    nullable: true
                    type: string
                  emptyInputs:
                    description: The inputs that were already empty at the last prune.
                    items:
                      type: string
                    type: array
                  finishedJobs:
                    description: >-
                      The checksums of Jobs that completed under earlier revisions of a roll-out. A
                      rollback does not run them again.
                    items:
                      type: string
                    type: array
                  heldToken:
                    description: >-
                      The value of the annotation fitout.dev/confirm-prune that confirms the deletion
                      of the held objects.
                    nullable: true
                    type: string
                  hub:
                    description: The objects on the hub.
                    items:
                      properties:
                        age:
                          description: How far the change that added them has come. Absent means Settled.
                          enum:
                          - Settled
                          - Unproven
                          - Unsettled
                          type: string
                        apiVersion:
                          type: string
                        found:
                          description: >-
                            Whether they existed before a roll-out took them over. A rollback does not
                            delete them.
                          type: boolean
                        held:
                          description: Whether their deletion waits for confirmation.
                          type: boolean
                        kind:
                          type: string
                        namespace:
                          type: string
                        objects:
                          description: Each is a name, and after a slash what is known of the object.
                          items:
                            type: string
                          type: array
                        step:
                          description: The step in which they are applied, from 0.
                          format: int32
                          type: integer
                      required:
                      - apiVersion
                      - kind
                      - objects
                      type: object
                    type: array
                  kept:
                    description: The objects that left the set and were kept.
                    items:
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        onHub:
                          description: Whether it is on the hub, and not on the target.
                          type: boolean
                      required:
                      - apiVersion
                      - kind
                      type: object
                    type: array
                  prunedKinds:
                    description: >-
                      The kinds of objects that were pruned. They are still watched, in case a
                      restore brings one back.
                    items:
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        onHub:
                          description: Whether it is on the hub, and not on the target.
                          type: boolean
                      required:
                      - apiVersion
                      - kind
                      type: object
                    type: array
                  readyToDelete:
                    description: Whether the work that comes before deletion has finished.
                    type: boolean
                  target:
                    description: The objects on the target.
                    items:
                      properties:
                        age:
                          description: How far the change that added them has come. Absent means Settled.
                          enum:
                          - Settled
                          - Unproven
                          - Unsettled
                          type: string
                        apiVersion:
                          type: string
                        found:
                          description: >-
                            Whether they existed before a roll-out took them over. A rollback does not
                            delete them.
                          type: boolean
                        held:
                          description: Whether their deletion waits for confirmation.
                          type: boolean
                        kind:
                          type: string
                        namespace:
                          type: string
                        objects:
                          description: Each is a name, and after a slash what is known of the object.
                          items:
                            type: string
                          type: array
                        step:
                          description: The step in which they are applied, from 0.
                          format: int32
                          type: integer
                      required:
                      - apiVersion
                      - kind
                      - objects
                      type: object
                    type: array
                  unprovenSince:
                    description: Since when some objects have been applied without becoming healthy.
                    nullable: true
                    type: string
                  version:
                    description: The version of this format.
                    format: int32
                    type: integer
                required:
                - version
                type: object
              lastHandledReconcile:
                description: The last value of the annotation fitout.dev/reconcile that was acted on.
                nullable: true
                type: string
              notes:
                description: Remarks that do not affect readiness.
                items:
                  type: string
                type: array
              observedGeneration:
                default: -1
                description: >-
                  The generation that this status describes; -1 until the controller has seen the
                  object.
                format: int64
                type: integer
              pendingVersion:
                description: The desired version, while it differs from the applied one.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: ManagedResource
        type: object
    served: true
    storage: true
    subresources:
      status: {}
