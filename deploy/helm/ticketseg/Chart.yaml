apiVersion: v2
name: ticketseg
description: Cuts support tickets from Kafka into typed spans, and routes errors and logs to analysis and retrieval.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
