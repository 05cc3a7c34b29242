# Logs in as a ServiceAccount, to a Vault with a private CA. First store the CA, and create the role:
#   kubectl -n fitout-system create secret generic vault-ca --from-file=ca.crt
#   vault write auth/kubernetes/role/fitout audience=vault token_policies=fitout token_ttl=1h \
#     bound_service_account_names=vault-policies bound_service_account_namespaces=fitout-system
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vault-policies
---
apiVersion: fitout.dev/v1alpha1
kind: VaultPolicy
metadata:
  name: auditors
spec:
  vault:
    url: https://vault.example.com:8200
    caSecretRef: {name: vault-ca}
    auth:
      kubernetes: {role: fitout, serviceAccountName: vault-policies}
  policyName: auditors
  githubTeam: security
  policy: |
    path "secret/metadata/*" {
      capabilities = ["list"]
    }
