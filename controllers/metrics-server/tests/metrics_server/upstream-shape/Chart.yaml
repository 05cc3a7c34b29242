apiVersion: v2
name: metrics-server
description: For tests of adoption. It has the names, selector and TLS modes of upstream's chart.
version: 0.1.0
