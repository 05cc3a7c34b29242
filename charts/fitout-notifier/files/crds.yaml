---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: notifiers.fitout.dev
spec:
  group: fitout.dev
  names:
    categories:
    - fitout
    kind: Notifier
    plural: notifiers
    singular: notifier
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.lastDelivery
      name: Last-Delivery
      type: date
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
        description: >-
          Tells Slack or a webhook when something in its namespace waits for a person, or
          recovers.
        properties:
          spec:
            description: Where messages go, and which.
            properties:
              adopt:
                description: Take over objects that exist and have no owner.
                type: boolean
              caSecretRef:
                description: >-
                  A Secret with the PEM certificates to trust in place of the public ones. The
                  key defaults to ca.crt.
                nullable: true
                properties:
                  key:
                    description: The key in the Secret. The parent field gives the default.
                    maxLength: 253
                    minLength: 1
                    nullable: true
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it applied (Delete, the default) or
                  leaves that in place (Orphan).
                enum:
                - Delete
                - Orphan
                type: string
              events:
                description: |-
                  What to report: any of RolledBack, AwaitingApproval, DeletionHeld, ClusterLost, Stalled and Recovered. Absent
                  means all.
                items:
                  enum:
                  - RolledBack
                  - AwaitingApproval
                  - DeletionHeld
                  - ClusterLost
                  - Stalled
                  - Recovered
                  type: string
                maxItems: 6
                minItems: 1
                nullable: true
                type: array
                x-kubernetes-validations:
                - message: "only what was reported can recover: name another event too"
                  rule: self.exists(event, event != 'Recovered')
              groupWaitSeconds:
                default: 30
                description: >-
                  How long a fault must stay the same before it is reported. One that keeps
                  spreading waits ten times as long.
                format: uint32
                maximum: 3600.0
                minimum: 0.0
                type: integer
              insecure:
                description: Allows plain HTTP to an address other than loopback.
                type: boolean
              slack:
                description: An incoming webhook of Slack.
                nullable: true
                properties:
                  urlSecretRef:
                    description: A Secret with its URL. The key defaults to url.
                    properties:
                      key:
                        description: The key in the Secret. The parent field gives the default.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - urlSecretRef
                type: object
              suspend:
                description: >-
                  Stop reconciling this object. Its deletion waits too, unless deletionPolicy is
                  Orphan.
                type: boolean
              webhook:
                description: Any other receiver. It gets JSON, signed as Standard Webhooks defines.
                nullable: true
                properties:
                  signingKeySecretRef:
                    description: "A Secret with the key to sign with: whsec_ and base64, of at least 24 bytes. The key defaults to signingKey."
                    properties:
                      key:
                        description: The key in the Secret. The parent field gives the default.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  urlSecretRef:
                    description: A Secret with its URL. The key defaults to url.
                    properties:
                      key:
                        description: The key in the Secret. The parent field gives the default.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - signingKeySecretRef
                - urlSecretRef
                type: object
            type: object
            x-kubernetes-validations:
            - message: set exactly one of slack and webhook. For both, create two Notifiers
              rule: has(self.slack) != has(self.webhook)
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
              lastDelivery:
                description: When the receiver last accepted a message.
                format: date-time
                nullable: true
                type: string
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
              outbox:
                description: The message that the receiver has not accepted yet.
                nullable: true
                properties:
                  attempts:
                    description: How often it was tried.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  failure:
                    description: How the last attempt failed. Absent while one is under way.
                    nullable: true
                    properties:
                      cause:
                        description: Why.
                        type: string
                      retryAt:
                        description: When it is tried again.
                        format: date-time
                        type: string
                      settings:
                        description: >-
                          A checksum of the versions of the spec and its Secrets. After a change of those
                          it is tried at once.
                        type: string
                    required:
                    - cause
                    - retryAt
                    - settings
                    type: object
                  message:
                    description: What is sent.
                    properties:
                      id:
                        description: The same in every attempt.
                        type: string
                      objects:
                        description: The first of them.
                        items:
                          description: One object in a message.
                          properties:
                            cause:
                              description: The message of its Ready condition.
                              type: string
                            cluster:
                              description: Its TargetCluster.
                              nullable: true
                              type: string
                            command:
                              description: The command to run next. Absent if it has recovered.
                              nullable: true
                              type: string
                            kind:
                              description: Its kind.
                              type: string
                            name:
                              description: Its name.
                              type: string
                            reason:
                              description: The reason of its Ready condition.
                              type: string
                          required:
                          - cause
                          - kind
                          - name
                          - reason
                          type: object
                        type: array
                      time:
                        description: When it was written.
                        format: date-time
                        type: string
                      title:
                        description: What has happened, in one line.
                        type: string
                      total:
                        description: How many objects it is about.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      type:
                        description: The event, or Test.
                        type: string
                    required:
                    - id
                    - objects
                    - time
                    - title
                    - total
                    - type
                    type: object
                required:
                - attempts
                - message
                type: object
              pending:
                description: What is yet to be reported.
                items:
                  description: The objects that will share a message.
                  properties:
                    changed:
                      description: When the last change among them was seen.
                      format: date-time
                      type: string
                    checksum:
                      description: A checksum of them and their faults.
                      type: string
                    objects:
                      description: How many they are.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    since:
                      description: When the first was seen.
                      format: date-time
                      type: string
                    topic:
                      description: The event and the reason that they have in common.
                      type: string
                  required:
                  - changed
                  - checksum
                  - objects
                  - since
                  - topic
                  type: object
                type: array
              pendingVersion:
                description: The desired version, while it differs from the applied one.
                nullable: true
                type: string
              reported:
                description: >-
                  The faults that were reported and have not ended, so that none is reported
                  twice.
                nullable: true
                properties:
                  faults:
                    default: []
                    description: For each object, a checksum of its name and one of its fault.
                    items:
                      type: string
                    type: array
                  version:
                    description: The version of this format.
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - version
                type: object
            type: object
        required:
        - spec
        title: Notifier
        type: object
    served: true
    storage: true
    subresources:
      status: {}
