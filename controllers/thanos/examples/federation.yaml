# Connects the Query in this namespace to every ThanosEndpoint in it. Query's Istio sidecar adds TLS.
apiVersion: fitout.dev/v1alpha1
kind: ThanosFederation
metadata:
  name: fleet
spec:
  queryDeployment: thanos-query
  configMap: {name: thanos-endpoints, key: servicediscovery.yml}
