{{- $context := dict "root" $ "name" "init" "role" .Values.init }}
# Creates or upgrades the tables and topics before any pod of this release starts.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "ticketseg.metadata" $context | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        {{- include "ticketseg.selector" $context | nindent 8 }}
    spec:
      {{- include "ticketseg.pod" $context | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "ticketseg.container" $context | nindent 10 }}
          args: [init{{ if not .Values.init.createTopics }}, --check-topics{{ end }}]
