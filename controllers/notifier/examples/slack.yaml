# Tells a Slack channel about everything in this namespace. First store the URL of an incoming webhook:
#   kubectl -n fitout-system create secret generic slack --from-file=url=slack-url.txt
apiVersion: fitout.dev/v1alpha1
kind: Notifier
metadata:
  name: slack
spec:
  slack:
    urlSecretRef: {name: slack}
