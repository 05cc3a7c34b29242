# All that a VaultPolicy's login needs in Vault: vault policy write fitout controller.hcl
path "sys/policies/acl/*" {
  capabilities = ["create", "read", "update", "delete"]
}
path "auth/github/map/teams/*" {
  capabilities = ["create", "read", "update", "delete"]
}
