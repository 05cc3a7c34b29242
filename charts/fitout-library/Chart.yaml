apiVersion: v2
name: fitout-library
description: The templates and alerts behind every fitout controller's chart
type: library
version: 1.0.0
