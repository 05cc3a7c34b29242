apiVersion: v2
name: sample
version: 2.0.0
