apiVersion: v2
name: hello
description: A small chart for the demo and the benchmark
version: 1.0.0
