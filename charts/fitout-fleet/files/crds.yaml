---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: fleetrollouts.fitout.dev
spec:
  group: fitout.dev
  names:
    categories:
    - fitout
    kind: FleetRollout
    plural: fleetrollouts
    singular: fleetrollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.wave
      name: Wave
      type: string
    - jsonPath: .status.updated
      name: Updated
      type: integer
    - jsonPath: .status.ready
      name: Ready-Clusters
      type: integer
    - jsonPath: .status.total
      name: Total
      type: integer
    - jsonPath: .status.revision
      name: Revision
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
        description: Puts a component on every matching cluster, and changes it in waves.
        properties:
          spec:
            description: What to put on which clusters, and in what order.
            properties:
              adopt:
                description: Take over objects that exist and have no owner.
                type: boolean
              clusterSelector:
                description: |-
                  The TargetClusters of this namespace that get a child, which is an object made from the template. An empty
                  selector means all.
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it applied (Delete, the default) or
                  leaves that in place (Orphan).
                enum:
                - Delete
                - Orphan
                type: string
              maxFailures:
                default: 0
                description: How many clusters, over all waves, may fail without stopping the roll-out.
                format: uint32
                maximum: 65535.0
                minimum: 0.0
                type: integer
              onFailure:
                default: Rollback
                description: "What happens when more than maxFailures clusters fail: Rollback (the default) or Pause."
                enum:
                - Rollback
                - Pause
                type: string
              onUnmatch:
                description: |-
                  What happens to the component on a cluster that stops matching or is deregistered. Hold (the default) keeps it until
                  you confirm its deletion, Delete removes it, and Orphan leaves it running.
                enum:
                - Hold
                - Delete
                - Orphan
                nullable: true
                type: string
              overrides:
                description: Changes to the template's spec for some clusters, applied in order.
                items:
                  properties:
                    clusterSelector:
                      description: The clusters that it is for.
                      properties:
                        matchExpressions:
                          description: >-
                            matchExpressions is a list of label selector requirements. The requirements are
                            ANDed.
                          items:
                            description: >-
                              A label selector requirement is a selector that contains values, a key, and an
                              operator that relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector applies to.
                                type: string
                              operator:
                                description: >-
                                  operator represents a key's relationship to a set of values. Valid operators
                                  are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: >-
                                  values is an array of string values. If the operator is In or NotIn, the values
                                  array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                  array must be empty. This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the
                            matchLabels map is equivalent to an element of matchExpressions, whose key field is
                            "key", the operator is "In", and the values array contains only "value". The
                            requirements are ANDed.
                          type: object
                      type: object
                    spec:
                      description: "A JSON merge patch: maps merge, a list replaces the whole list, and null removes a field."
                      properties:
                        clusterRef:
                          description: "Not allowed: each child gets its own."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        objects:
                          description: The inline objects of a ManagedResource. Secrets may not be among them.
                          items:
                            properties:
                              apiVersion:
                                type: string
                              kind:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - message: "a Secret may not be written inline: put its manifest in a Secret, and name that in secretRefs"
                              rule: "!has(self.kind) || self.kind != 'Secret' || has(self.apiVersion) && self.apiVersion != 'v1'"
                          maxItems: 5000
                          nullable: true
                          type: array
                        suspend:
                          description: "Not allowed: set it on a child, or on the FleetRollout."
                          type: boolean
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: "clusterRef is set for each child: remove it"
                        rule: "!has(self.clusterRef)"
                      - message: "suspend is not rolled out: set it on a child, or on the FleetRollout"
                        rule: "!has(self.suspend)"
                  required:
                  - clusterSelector
                  - spec
                  type: object
                maxItems: 100
                type: array
              progressDeadline:
                default: 10m
                description: How long a child may take to become Ready before it has failed.
                maxLength: 18
                minLength: 2
                pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$
                type: string
                x-kubernetes-validations:
                - message: must be longer than 0s
                  rule: duration(self) > duration('0s')
              suspend:
                description: >-
                  Stop reconciling this object. Its deletion waits too, unless deletionPolicy is
                  Orphan.
                type: boolean
              template:
                description: The child that each cluster gets.
                properties:
                  apiVersion:
                    description: Needed only where two API groups have a kind of this name. It cannot be changed.
                    maxLength: 317
                    nullable: true
                    pattern: ^[a-z0-9][-a-z0-9.]*/[a-z0-9]+$
                    type: string
                  kind:
                    description: Any fitout kind that has clusterRef. It cannot be changed.
                    maxLength: 63
                    minLength: 1
                    type: string
                  spec:
                    description: >-
                      The child's spec. In its strings, ${cluster.name} and ${cluster.labels.KEY} are
                      expanded.
                    properties:
                      clusterRef:
                        description: "Not allowed: each child gets its own."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      objects:
                        description: The inline objects of a ManagedResource. Secrets may not be among them.
                        items:
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: "a Secret may not be written inline: put its manifest in a Secret, and name that in secretRefs"
                            rule: "!has(self.kind) || self.kind != 'Secret' || has(self.apiVersion) && self.apiVersion != 'v1'"
                        maxItems: 5000
                        nullable: true
                        type: array
                      suspend:
                        description: "Not allowed: set it on a child, or on the FleetRollout."
                        type: boolean
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: "clusterRef is set for each child: remove it"
                      rule: "!has(self.clusterRef)"
                    - message: "suspend is not rolled out: set it on a child, or on the FleetRollout"
                      rule: "!has(self.suspend)"
                required:
                - kind
                - spec
                type: object
                x-kubernetes-validations:
                - message: "the template's kind and apiVersion cannot be changed: create another FleetRollout instead"
                  rule: >-
                    self.kind == oldSelf.kind && has(self.apiVersion) == has(oldSelf.apiVersion) &&
                    (!has(self.apiVersion) || self.apiVersion == oldSelf.apiVersion)
              waves:
                description: >-
                  The order of a change. A cluster is in the first wave that selects it; the
                  others go last, in the wave rest.
                items:
                  properties:
                    approval:
                      default: false
                      description: "Whether it waits for fitout rollout approve, or the annotation fitout.dev/approve: WAVE@REVISION."
                      type: boolean
                    clusterSelector:
                      description: Its clusters. Absent means all that no earlier wave has.
                      nullable: true
                      properties:
                        matchExpressions:
                          description: >-
                            matchExpressions is a list of label selector requirements. The requirements are
                            ANDed.
                          items:
                            description: >-
                              A label selector requirement is a selector that contains values, a key, and an
                              operator that relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector applies to.
                                type: string
                              operator:
                                description: >-
                                  operator represents a key's relationship to a set of values. Valid operators
                                  are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: >-
                                  values is an array of string values. If the operator is In or NotIn, the values
                                  array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                  array must be empty. This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the
                            matchLabels map is equivalent to an element of matchExpressions, whose key field is
                            "key", the operator is "In", and the values array contains only "value". The
                            requirements are ANDed.
                          type: object
                      type: object
                    maxParallel:
                      default: 25%
                      description: "How many of its clusters may be changing at once: a number, or a percentage that is rounded up."
                      maximum: 65535.0
                      minimum: 1.0
                      nullable: true
                      pattern: ^(100|[1-9][0-9]?)%$
                      x-kubernetes-int-or-string: true
                    name:
                      description: Its name in status and in approvals.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    soak:
                      default: 0s
                      description: >-
                        How long all its clusters must stay Ready before the next wave begins, such as
                        10m or 1h30m.
                      maxLength: 18
                      minLength: 2
                      pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: "rest is the wave of all remaining clusters: remove its clusterSelector, or rename it"
                    rule: self.name != 'rest' || !has(self.clusterSelector)
                maxItems: 30
                type: array
                x-kubernetes-validations:
                - message: "two waves have the same name: rename one"
                  rule: self.all(one, self.exists_one(other, one.name == other.name))
            required:
            - clusterSelector
            - template
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the controller last saw and did.
            properties:
              appliedVersion:
                description: "The version that was last applied in full: that of a chart, a commit or an image, or else a checksum of the spec."
                nullable: true
                type: string
              badRevision:
                description: The revision that failed or was undone, for as long as it is not tried again.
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
              failed:
                description: >-
                  The clusters on which the revision has failed, or for which it gives no valid
                  child.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              goodRevision:
                description: The last revision that passed every wave, or that an undo has returned to.
                nullable: true
                type: string
              history:
                description: The last ten revisions, newest first.
                items:
                  description: One revision, and what came of it.
                  properties:
                    cause:
                      description: Why it failed or was undone.
                      nullable: true
                      type: string
                    change:
                      description: "What changed since the revision before: the template, an input, or the version of a source."
                      nullable: true
                      type: string
                    endedAt:
                      description: When it passed, failed, or was superseded or undone.
                      nullable: true
                      type: string
                    outcome:
                      description: >-
                        The outcome of its last attempt. An undo can return to a revision that has
                        Passed.
                      enum:
                      - InProgress
                      - Passed
                      - Superseded
                      - Failed
                      - RolledBack
                      - RollbackFailed
                      - Undone
                      type: string
                    revision:
                      description: Its name.
                      type: string
                    startedAt:
                      description: When that attempt began.
                      nullable: true
                      type: string
                  required:
                  - outcome
                  - revision
                  type: object
                type: array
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
              lastHandledRetry:
                description: The last value of the annotation fitout.dev/retry that was acted on.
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
              previousRevision:
                description: The good revision before goodRevision, if an undo can still return to it.
                nullable: true
                type: string
              ready:
                description: The clusters whose child is Ready at the revision.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              revision:
                description: "The current revision: a checksum of the template, the overrides and the content that they refer to."
                nullable: true
                type: string
              total:
                description: The clusters that are selected.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              undone:
                description: Whether an undo is in force.
                type: boolean
              updated:
                description: The clusters whose child is at the revision.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              wave:
                description: The wave that the roll-out is at, or stopped at.
                nullable: true
                type: string
              waves:
                description: The progress of each wave, in order.
                items:
                  description: Where one wave stands.
                  properties:
                    approved:
                      description: Whether it has been approved for this attempt.
                      type: boolean
                    failed:
                      description: Those on which the revision has failed, or for which it gives no valid child.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    name:
                      description: Its name.
                      type: string
                    ready:
                      description: Those whose child is Ready at the revision.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    state:
                      description: Its state.
                      enum:
                      - Pending
                      - Empty
                      - AwaitingApproval
                      - Updating
                      - Frozen
                      - Unproven
                      - Soaking
                      - Done
                      - Failed
                      - RollingBack
                      - RolledBack
                      - RollbackFailed
                      type: string
                    total:
                      description: Its clusters.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    updated:
                      description: Those whose child is at the revision.
                      format: uint32
                      minimum: 0.0
                      type: integer
                  required:
                  - failed
                  - name
                  - ready
                  - state
                  - total
                  - updated
                  type: object
                type: array
            type: object
        required:
        - spec
        title: FleetRollout
        type: object
    served: true
    storage: true
    subresources:
      status: {}
