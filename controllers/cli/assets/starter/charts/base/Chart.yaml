apiVersion: v2
name: base
description: A service with its workers and cron jobs, under the restricted Pod Security Standard
version: 0.1.0
