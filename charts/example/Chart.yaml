apiVersion: v2
name: fitout-example
description: A ConfigMap, to try an Addon with
# `cargo xtask release` gives it the release's version.
version: 0.0.0
