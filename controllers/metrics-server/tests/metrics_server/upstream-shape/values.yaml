# A certificate in an Opaque Secret and a caBundle, in place of insecureSkipTLSVerify.
verified: false
# The selector of upstream's plain manifests.
plainSelector: false
# With a real one, its pod runs.
image: example.com/metrics-server:old
