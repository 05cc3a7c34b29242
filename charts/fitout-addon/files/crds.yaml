---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fitout.dev/content: ConfigMap valuesFrom[].configMapRef.name, Secret valuesFrom[].secretRef.name
    fitout.dev/credentials: Secret chart.secretRef.name, Secret git.secretRef.name
    fitout.dev/sources: chart,git
    helm.sh/resource-policy: keep
  name: addons.fitout.dev
spec:
  group: fitout.dev
  names:
    categories:
    - fitout
    kind: Addon
    plural: addons
    singular: addon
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
        description: Keeps a Helm chart, or a folder in Git, installed on a cluster.
        properties:
          spec:
            description: "The chart or folder, its values, and where it goes. Limits: 5,000 objects and 32 MiB rendered."
            properties:
              adopt:
                description: Take over objects that exist and have no owner.
                type: boolean
              chart:
                description: A published Helm chart. Give this or git.
                nullable: true
                properties:
                  digest:
                    description: The SHA-256 that the archive, or its manifest in a registry, must have.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  insecure:
                    description: >-
                      Allow an http:// repository, or speak plain HTTP to a registry. Certificates
                      are always checked.
                    type: boolean
                  name:
                    description: The chart's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  repository:
                    description: >-
                      The https:// address that holds index.yaml, or the oci:// address without the
                      chart's name.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  secretRef:
                    description: >-
                      A Secret with username and password, bearerToken or .dockerconfigjson, and with
                      ca.crt for a private CA.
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
                  version:
                    description: One exact version, not a range.
                    maxLength: 128
                    minLength: 1
                    type: string
                required:
                - name
                - repository
                - version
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
              createNamespace:
                description: Create targetNamespace if it is missing. It is never deleted.
                type: boolean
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
                  Objects in this namespace that must be Ready before a change is applied. Their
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
              git:
                description: "A folder in Git: a chart, a kustomization or plain manifests. Give this or chart."
                nullable: true
                properties:
                  branch:
                    description: The branch to follow.
                    maxLength: 255
                    minLength: 1
                    nullable: true
                    type: string
                  commit:
                    description: One commit, with all 40 digits.
                    nullable: true
                    pattern: ^[0-9a-f]{40}$
                    type: string
                  insecure:
                    description: Allow an http:// address. Certificates are always checked.
                    type: boolean
                  interval:
                    description: >-
                      How often to ask whether the branch or tag has moved, such as 30s or 1h. The
                      default is 1m.
                    nullable: true
                    pattern: ^([0-9]+[hms])+$
                    type: string
                  path:
                    description: The folder. Absent means the top of the repository.
                    maxLength: 1024
                    type: string
                  secretRef:
                    description: >-
                      A Secret with username and password, token or bearerToken, and with ca.crt; for
                      SSH, identity and known_hosts.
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
                  tag:
                    description: The tag to follow.
                    maxLength: 255
                    minLength: 1
                    nullable: true
                    type: string
                  url:
                    description: The repository, as https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH.
                    maxLength: 2048
                    minLength: 1
                    type: string
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: give one of branch, tag and commit
                  rule: "[has(self.branch), has(self.tag), has(self.commit)].exists_one(given, given)"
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
              pinned:
                description: "Set by a roll-out: the stored content to use. It is ignored once chart or git names something else."
                nullable: true
                properties:
                  commit:
                    description: The commit, if it came from Git.
                    nullable: true
                    type: string
                  content:
                    description: The digest under which the hub stores it.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  form:
                    description: What it is.
                    enum:
                    - Chart
                    - Manifests
                    type: string
                  source:
                    description: A checksum of the fields that named it.
                    type: string
                  version:
                    description: The chart's version, or the ref and commit.
                    type: string
                required:
                - content
                - form
                - source
                - version
                type: object
              releaseName:
                description: The name of the release. Absent means the name of the Addon.
                maxLength: 53
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              serviceAccountName:
                description: |-
                  The ServiceAccount in this namespace as which the hub is read and written.
                  Outside the admin namespaces, an Addon with no clusterRef must name one.
                maxLength: 253
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              skipHooks:
                description: Run none of the chart's hooks, as with Helm's --no-hooks.
                type: boolean
              suspend:
                description: >-
                  Stop reconciling this object. Its deletion waits too, unless deletionPolicy is
                  Orphan.
                type: boolean
              targetNamespace:
                default: default
                description: The namespace of the release, and of the objects that name none.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              values:
                description: Values for the chart. They win over those of valuesFrom.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: Files of values in this namespace. A later one wins over an earlier one.
                items:
                  description: One file of values. Set one of configMapRef and secretRef.
                  properties:
                    configMapRef:
                      description: A ConfigMap. Diffs show its values.
                      nullable: true
                      properties:
                        key:
                          description: The key that holds the file. Absent means values.yaml.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          pattern: ^[-._a-zA-Z0-9]+$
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
                    key:
                      description: >-
                        The key that holds the file, unless the reference names one. Absent means
                        values.yaml.
                      maxLength: 253
                      minLength: 1
                      nullable: true
                      pattern: ^[-._a-zA-Z0-9]+$
                      type: string
                    secretRef:
                      description: A Secret. Its values are masked in messages and diffs.
                      nullable: true
                      properties:
                        key:
                          description: The key that holds the file. Absent means values.yaml.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          pattern: ^[-._a-zA-Z0-9]+$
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
                  type: object
                  x-kubernetes-validations:
                  - message: set one of configMapRef and secretRef
                    rule: has(self.configMapRef) != has(self.secretRef)
                maxItems: 64
                type: array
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
              resolved:
                description: What the source holds, for an Addon that a roll-out has made to find that out.
                nullable: true
                properties:
                  content:
                    description: The stored content that a pinned spec needs.
                    items:
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    type: array
                  patch:
                    description: >-
                      A JSON merge patch that pins a spec to it. It changes only when the source's
                      output does.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  version:
                    default: ""
                    description: Its version, for display.
                    type: string
                required:
                - patch
                type: object
              uninstall:
                description: How far the delete hooks have come, once the Addon is deleted.
                nullable: true
                properties:
                  namespace:
                    description: The namespace of the release.
                    type: string
                  progress:
                    description: How far those have come.
                    properties:
                      failure:
                        description: Why the next one has failed.
                        nullable: true
                        type: string
                      passed:
                        description: How many hooks have passed.
                        format: uint16
                        maximum: 65535.0
                        minimum: 0.0
                        type: integer
                      run:
                        description: Tells the objects of this run from those of any other.
                        type: string
                    required:
                    - passed
                    - run
                    type: object
                  rendering:
                    description: The stored rendering that holds the hooks.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  stage:
                    description: "The hooks whose turn it is: PreDelete, PostDelete or Done. Handover means that none run."
                    enum:
                    - PreDelete
                    - PostDelete
                    - Done
                    - Handover
                    type: string
                required:
                - namespace
                - progress
                - rendering
                - stage
                type: object
            type: object
        required:
        - spec
        title: Addon
        type: object
    served: true
    storage: true
    subresources:
      status: {}
