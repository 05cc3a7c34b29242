squads:
  platform:
    github:
      team: platform
      # This GitHub team manages the squad's secrets in Vault.
      admins: platform-admins
    slack:
      support: "#platform"
