greeting: Hello
image: registry.example/hello:1.0.0
replicas: 1
# With a token, the chart makes a Secret.
token: ""
