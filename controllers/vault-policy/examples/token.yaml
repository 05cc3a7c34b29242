# Lets a GitHub team manage one service's secrets. First store a token that has the policy in controller.hcl:
#   vault token create -policy=fitout -field=token | kubectl -n fitout-system create secret generic vault-token --from-file=token=/dev/stdin
apiVersion: fitout.dev/v1alpha1
kind: VaultPolicy
metadata:
  name: payments
spec:
  vault:
    url: https://vault.example.com:8200
    auth:
      tokenSecretRef: {name: vault-token}
  policyName: payments
  githubTeam: payments-admins
  policy: |
    path "secret/data/dev/payments/*" {
      capabilities = ["create", "read", "update", "delete"]
    }
    path "secret/metadata/dev/payments/*" {
      capabilities = ["list"]
    }
