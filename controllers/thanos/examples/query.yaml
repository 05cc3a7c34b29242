# The least that Query needs in mode Istio. It usually comes from a Helm chart: fitout never creates it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thanos-query
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: thanos-query}
  template:
    metadata:
      labels: {app.kubernetes.io/name: thanos-query, sidecar.istio.io/inject: "true"}
    spec:
      containers:
        - name: query
          image: quay.io/thanos/thanos:v0.42.4
          args: [query, --store.sd-files=/etc/thanos/sd/servicediscovery.yml]
          volumeMounts:
            - {name: endpoints, mountPath: /etc/thanos/sd}
      volumes:
        - name: endpoints
          configMap: {name: thanos-endpoints}
