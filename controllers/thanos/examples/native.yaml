# With no mesh: Query (Thanos 0.42 or later) makes the TLS connections itself. Give it
#   --endpoint.sd-config-file=/etc/thanos/sd/endpoints.yml
apiVersion: fitout.dev/v1alpha1
kind: ThanosFederation
metadata:
  name: fleet
spec:
  mode: Native
  configMap: {key: endpoints.yml}
  endpointSelector:
    matchLabels: {tier: prod}
