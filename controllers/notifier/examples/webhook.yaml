# Sends faults, but no approvals or held deletions, to a receiver of your own. First store its URL and a key:
#   kubectl -n fitout-system create secret generic pager --from-literal=url=https://pager.example.com/fitout \
#     --from-literal=signingKey=whsec_$(openssl rand -base64 32)
apiVersion: fitout.dev/v1alpha1
kind: Notifier
metadata:
  name: pager
spec:
  webhook:
    urlSecretRef: {name: pager}
    signingKeySecretRef: {name: pager}
  events: [RolledBack, ClusterLost, Stalled, Recovered]
  groupWaitSeconds: 120
