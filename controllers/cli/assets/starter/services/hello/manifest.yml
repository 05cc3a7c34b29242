name: hello
metadata:
  team: platform
regions: [dev]

image: nginxinc/nginx-unprivileged
# Without a version the service is rolling, and takes the one given with --tag.
version: 1.28.0

httpPort: 8080
health:
  uri: /
  wait: 2
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 128Mi

env:
  GREETING: Hello
  PUBLIC_URL: "{{ base_urls.services }}/{{ service }}"
  # API_KEY: IN_VAULT

configs:
  mount: /usr/share/nginx/html/
  files:
  - name: index.html.j2
    dest: index.html
