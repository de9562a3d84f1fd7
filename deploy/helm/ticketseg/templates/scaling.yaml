{{- if .Values.keda.enabled }}
{{- $settings := .Values.settings }}
{{- $secret := .Values.secret }}
{{- $database := dict "root" $ "name" "database" }}
{{- $kafka := dict "root" $ "name" "kafka" }}
{{- $hasSasl := hasPrefix "SASL" $settings.kafka_security_protocol }}
{{- $history := default (printf "%s.history" (first $settings.input_topics)) $settings.history_topic }}
{{- $topics := dict "ingest" (append $settings.input_topics $history) "logs" (list $settings.logs_topic) "retrieval" (list $settings.retrieval_topic) }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "ticketseg.metadata" $database | nindent 2 }}
spec:
  secretTargetRef:
    - {parameter: connection, name: {{ $secret.name }}, key: {{ .Values.keda.databaseUrlKey }}}
{{- if or $hasSasl $secret.kafkaCaKey }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "ticketseg.metadata" $kafka | nindent 2 }}
spec:
  secretTargetRef:
    {{- if $hasSasl }}
    - {parameter: username, name: {{ $secret.name }}, key: TICKETSEG_KAFKA_SASL_USERNAME}
    - {parameter: password, name: {{ $secret.name }}, key: TICKETSEG_KAFKA_SASL_PASSWORD}
    {{- end }}
    {{- with $secret.kafkaCaKey }}
    - {parameter: ca, name: {{ $secret.name }}, key: {{ . }}}
    {{- end }}
{{- end }}

{{- range $name, $role := .Values.roles }}
{{- if and $role.enabled $role.scaling }}
{{- $context := dict "root" $ "name" $name }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "ticketseg.metadata" $context | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "ticketseg.name" $context }}}
  minReplicaCount: {{ $role.scaling.min }}
  maxReplicaCount: {{ $role.scaling.max }}
  pollingInterval: {{ $.Values.keda.pollingSeconds }}
  cooldownPeriod: {{ $.Values.keda.cooldownSeconds }}
  triggers:
    {{- if eq $name "segment" }}
    {{- /* Ingest empties Kafka into the inbox, so lag would hide this backlog. Parts in work count, so that the last
    pod stays until it has finished. The limit keeps the query cheap, well past where more would add a replica. */}}
    {{- $inbox := ternary "inbox" (printf "%q.inbox" $settings.database_schema) (empty $settings.database_schema) }}
    - type: postgresql
      authenticationRef: {name: {{ include "ticketseg.name" $database }}}
      metadata:
        query: SELECT count(*) FROM (SELECT 1 FROM {{ $inbox }} LIMIT {{ mul 2 $role.scaling.max $role.scaling.target }}) AS unfinished
        targetQueryValue: {{ int $role.scaling.target | quote }}
    {{- else }}
    {{- range get $topics $name | required (printf "roles.%s has nothing to scale on: use replicas" $name) }}
    - type: kafka
      {{- if or $hasSasl $secret.kafkaCaKey }}
      authenticationRef: {name: {{ include "ticketseg.name" $kafka }}}
      {{- end }}
      metadata:
        bootstrapServers: {{ nospace $settings.kafka_bootstrap_servers | quote }}
        consumerGroup: {{ printf "%s.%s" $settings.group_prefix $name | quote }}
        topic: {{ quote . }}
        lagThreshold: {{ int $role.scaling.target | quote }}
        offsetResetPolicy: earliest
        {{- /* The oldest client version that Kafka 4 supports; KEDA assumes 1.0.0. */}}
        version: 2.1.0
        {{- if gt (int $role.scaling.min) 0 }}
        {{- /* More replicas do nothing for a partition that is paused, or waits out an outage. */}}
        excludePersistentLag: "true"
        {{- end }}
        {{- if hasSuffix "SSL" $settings.kafka_security_protocol }}
        tls: enable
        {{- end }}
        {{- if $hasSasl }}
        {{- $mechanisms := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" }}
        sasl: {{ get $mechanisms $settings.kafka_sasl_mechanism | required "settings.kafka_sasl_mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512" }}
        {{- end }}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
