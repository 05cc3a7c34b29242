---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: thanosfederations.fitout.dev
spec:
  group: fitout.dev
  names:
    categories:
    - fitout
    kind: ThanosFederation
    plural: thanosfederations
    singular: thanosfederation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.published
      name: Published
      type: integer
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
        description: Connects a Thanos Query on the hub to ThanosEndpoints.
        properties:
          spec:
            description: Which Query to connect, how, and to which endpoints.
            properties:
              adopt:
                description: Take over objects that exist and have no owner.
                type: boolean
              configMap:
                default:
                  key: servicediscovery.yml
                  name: thanos-endpoints
                description: The discovery file that Query reads. Entries that others put in it are kept.
                properties:
                  key:
                    default: servicediscovery.yml
                    description: The key that holds the file.
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  name:
                    default: thanos-endpoints
                    description: A ConfigMap in this namespace. It is created if it is missing.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                type: object
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it applied (Delete, the default) or
                  leaves that in place (Orphan).
                enum:
                - Delete
                - Orphan
                type: string
              endpointNamespaces:
                description: >-
                  The namespaces to take endpoints from. Absent means this one. Only an admin
                  namespace may name others.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                type: array
              endpointSelector:
                description: The labels of the endpoints to publish. Absent means all.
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
              mode:
                default: Istio
                description: "What adds TLS: Istio, for Query's sidecar, or Native, for Query itself (Thanos 0.42 and later)."
                enum:
                - Istio
                - Native
                type: string
              queryDeployment:
                default: thanos-query
                description: Query's Deployment, in this namespace. It is waited for, and never created.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              suspend:
                description: >-
                  Stop reconciling this object. Its deletion waits too, unless deletionPolicy is
                  Orphan.
                type: boolean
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
              footprint:
                description: Where it has written, so that it can clean up after the spec names other places.
                nullable: true
                properties:
                  deployments:
                    description: Deployments.
                    items:
                      type: string
                    type: array
                  files:
                    description: Discovery files.
                    items:
                      properties:
                        key:
                          default: servicediscovery.yml
                          description: The key that holds the file.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          default: thanos-endpoints
                          description: A ConfigMap in this namespace. It is created if it is missing.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      type: object
                    type: array
                  namespaces:
                    description: Namespaces of endpoints.
                    items:
                      type: string
                    type: array
                required:
                - deployments
                - files
                - namespaces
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
              published:
                description: How many endpoints are in the discovery file.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: ThanosFederation
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fitout.dev/credentials: Secret caSecretRef.name
    helm.sh/resource-policy: keep
  name: thanosendpoints.fitout.dev
spec:
  group: fitout.dev
  names:
    categories:
    - fitout
    kind: ThanosEndpoint
    plural: thanosendpoints
    singular: thanosendpoint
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
    - jsonPath: .status.address
      name: Address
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
        description: One cluster's Thanos Store API, for a ThanosFederation to publish.
        properties:
          spec:
            description: >-
              The address of one cluster's Store API, and its CA. With no CA, system roots
              are trusted.
            properties:
              adopt:
                description: Take over objects that exist and have no owner.
                type: boolean
              caSecretRef:
                description: The CA, as PEM, in a Secret in this namespace. The usual key is ca.crt.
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
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it applied (Delete, the default) or
                  leaves that in place (Orphan).
                enum:
                - Delete
                - Orphan
                type: string
              host:
                description: >-
                  The DNS name or IP address in the server's certificate, with no scheme and no
                  port.
                maxLength: 254
                minLength: 1
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: "it has a scheme: give the bare host name"
                  rule: "!self.contains('://')"
                - message: "it has a port: move that to spec.port"
                  rule: "!self.matches('^[^:]*:[0-9]+$') && !self.contains(']:')"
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
              ingress:
                description: An Ingress on the target, to take the host from. Changes are followed.
                nullable: true
                properties:
                  name:
                    description: Its name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Its namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
              port:
                default: 443
                description: The port that serves gRPC over TLS.
                format: int32
                maximum: 65535.0
                minimum: 1.0
                type: integer
              suspend:
                description: >-
                  Stop reconciling this object. Its deletion waits too, unless deletionPolicy is
                  Orphan.
                type: boolean
              targetCASecretRef:
                description: The CA, as PEM, in a Secret on the target. Changes are followed.
                nullable: true
                properties:
                  key:
                    description: The key, if it is not ca.crt.
                    maxLength: 253
                    nullable: true
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  name:
                    description: Its name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Its namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
            type: object
            x-kubernetes-validations:
            - message: set either host or ingress
              rule: has(self.host) != has(self.ingress)
            - message: set caSecretRef or targetCASecretRef, not both
              rule: "!(has(self.caSecretRef) && has(self.targetCASecretRef))"
            - message: "clusterRef cannot be changed, added or removed: create another object instead"
              rule: >-
                has(self.clusterRef) == has(oldSelf.clusterRef) && (!has(self.clusterRef) ||
                self.clusterRef.name == oldSelf.clusterRef.name)
          status:
            default:
              observedGeneration: -1
            description: What the controller last saw and did.
            properties:
              address:
                description: >-
                  The last known host and port. They stay published while the endpoint has a
                  fault.
                nullable: true
                type: string
              appliedVersion:
                description: "The version that was last applied in full: that of a chart, a commit or an image, or else a checksum of the spec."
                nullable: true
                type: string
              caChecksum:
                description: A checksum of the CA that goes with the address. Absent means system roots.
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
        title: ThanosEndpoint
        type: object
    served: true
    storage: true
    subresources:
      status: {}
