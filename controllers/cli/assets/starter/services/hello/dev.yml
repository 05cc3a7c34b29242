# Overrides manifest.yml in the environment or region that this file is named for.
replicaCount: 1
