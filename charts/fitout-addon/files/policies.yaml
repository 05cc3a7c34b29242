---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: orphan.addons.fitout.dev
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - fitout.dev
      apiVersions:
      - "*"
      operations:
      - DELETE
      resources:
      - addons
  validations:
  - expression: "!(request.?options.?propagationPolicy.orValue('') == 'Orphan' || request.?options.?orphanDependents.orValue(false) == true) || oldObject.?spec.?deletionPolicy.orValue('') == 'Orphan'"
    message: >-
      --cascade=orphan alone cannot protect what this object applied. Set
      spec.deletionPolicy to Orphan, then delete it
---
# Written by `cargo xtask generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: orphan.addons.fitout.dev
spec:
  policyName: orphan.addons.fitout.dev
  validationActions:
  - Deny
