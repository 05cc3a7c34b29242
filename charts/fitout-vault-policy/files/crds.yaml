---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: vaultpolicies.fitout.dev
spec:
  group: fitout.dev
  names:
    categories:
    - fitout
    kind: VaultPolicy
    plural: vaultpolicies
    singular: vaultpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.policyName
      name: Policy
      type: string
    - jsonPath: .spec.githubTeam
      name: Team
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
        description: Keeps a Vault ACL policy, and a GitHub team's mapping to it, in step.
        properties:
          spec:
            description: The policy, and who gets it.
            properties:
              adopt:
                description: Take over objects that exist and have no owner.
                type: boolean
              deletionPolicy:
                description: >-
                  Whether deleting this object deletes what it applied (Delete, the default) or
                  leaves that in place (Orphan).
                enum:
                - Delete
                - Orphan
                type: string
              githubMount:
                default: github
                description: Where the GitHub auth method is mounted, without auth/.
                maxLength: 253
                pattern: ^\w[-.\w]*(/\w[-.\w]*)*$
                type: string
              githubTeam:
                description: >-
                  The slug of the GitHub team whose members get the policy. It cannot be default.
                  With none, no team is mapped.
                maxLength: 253
                nullable: true
                pattern: ^[-\w]+$
                type: string
                x-kubernetes-validations:
                - message: "Vault gives the policies of the team default to everyone in the organisation: name another team"
                  rule: self.lowerAscii() != 'default'
              policy:
                description: The policy's rules, in HCL.
                minLength: 1
                type: string
              policyName:
                description: The policy's name, which Vault lower-cases. It cannot be root or default.
                maxLength: 253
                pattern: ^\w[-.\w]*$
                type: string
                x-kubernetes-validations:
                - message: "root and default are Vault's own policies: choose another name"
                  rule: "!(self.lowerAscii() in ['root', 'default'])"
              suspend:
                description: >-
                  Stop reconciling this object. Its deletion waits too, unless deletionPolicy is
                  Orphan.
                type: boolean
              vault:
                description: The Vault server, and how to log in to it.
                properties:
                  auth:
                    description: "How to log in: exactly one of tokenSecretRef and kubernetes."
                    properties:
                      kubernetes:
                        description: Vault's Kubernetes auth method.
                        nullable: true
                        properties:
                          mount:
                            description: Where the auth method is mounted, without auth/. The default is kubernetes.
                            maxLength: 253
                            nullable: true
                            pattern: ^\w[-.\w]*(/\w[-.\w]*)*$
                            type: string
                          role:
                            description: The role in Vault. Its audience must be vault.
                            maxLength: 253
                            minLength: 1
                            type: string
                          serviceAccountName:
                            description: The ServiceAccount, in this namespace.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - role
                        - serviceAccountName
                        type: object
                      tokenSecretRef:
                        description: >-
                          A Secret with a Vault token, which is used as it is and not renewed. The key
                          defaults to token.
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
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of tokenSecretRef and kubernetes
                      rule: has(self.tokenSecretRef) != has(self.kubernetes)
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
                  insecure:
                    description: >-
                      Allows tokens and secrets to travel over plain HTTP to an address other than
                      loopback.
                    type: boolean
                  url:
                    description: Its address, as in VAULT_ADDR. Redirects are not followed.
                    maxLength: 2048
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                required:
                - auth
                - url
                type: object
            required:
            - policy
            - policyName
            - vault
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the controller last saw and did.
            properties:
              appliedGeneration:
                description: >-
                  The generation that was last applied in full. Until the next, any difference in
                  Vault is drift.
                format: int64
                nullable: true
                type: integer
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
              policies:
                description: "The policies that were, or are about to be, written: more than one only during a rename. Absent if status was lost."
                items:
                  description: One policy in Vault.
                  properties:
                    name:
                      description: Its name, in lower case.
                      type: string
                    ownedAt:
                      description: |-
                        The address of the Vault where the policy last had this object's owner mark. There it is restored if it loses
                        the mark.
                      nullable: true
                      type: string
                    teams:
                      description: The teams that were, or are about to be, given it.
                      items:
                        description: A GitHub team in Vault.
                        properties:
                          mount:
                            description: Where the GitHub auth method is mounted.
                            type: string
                          name:
                            description: Its slug, in lower case.
                            type: string
                        required:
                        - mount
                        - name
                        type: object
                      type: array
                  required:
                  - name
                  type: object
                nullable: true
                type: array
            type: object
        required:
        - spec
        title: VaultPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
