{{- $selector := dict "app.kubernetes.io/name" "metrics-server" "app.kubernetes.io/instance" .Release.Name }}
{{- if .Values.plainSelector }}{{ $selector = dict "k8s-app" "metrics-server" }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics-server}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  template:
    metadata: {labels: {{ toJson $selector }}}
    spec:
      serviceAccountName: metrics-server
      containers:
      - name: metrics-server
        image: {{ quote .Values.image }}
        args:
        - --secure-port=10250
        - --cert-dir=/tmp
        - --kubelet-insecure-tls
        - --kubelet-preferred-address-types=InternalIP
        {{- if .Values.verified }}
        - --tls-cert-file=/certs/tls.crt
        - --tls-private-key-file=/certs/tls.key
        {{- end }}
        ports: [{name: https, protocol: TCP, containerPort: 10250}]
        volumeMounts: [{name: tmp, mountPath: /tmp}, {name: certs, mountPath: /certs}]
      volumes: [{name: tmp, emptyDir: {}}, {name: certs, secret: {secretName: metrics-server, optional: true}}]
---
apiVersion: v1
kind: Service
metadata: {name: metrics-server}
spec:
  type: ClusterIP
  selector: {{ toJson $selector }}
  ports: [{name: https, protocol: TCP, port: 443, targetPort: https, appProtocol: https}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: kube-system, name: metrics-server, port: 443}
{{- if not .Values.verified }}
  insecureSkipTLSVerify: true
{{- else }}
{{- $ca := genCA "old" 30 }}
{{- $serving := genSignedCert "metrics-server" nil (list "metrics-server.kube-system.svc") 30 $ca }}
  caBundle: {{ b64enc $ca.Cert }}
---
apiVersion: v1
kind: Secret
metadata: {name: metrics-server}
type: Opaque
data: {tls.crt: {{ b64enc $serving.Cert | quote }}, tls.key: {{ b64enc $serving.Key | quote }}}
{{- end }}
