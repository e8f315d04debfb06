{{- $kafka := .Values.kafka }}
{{- $registry := .Values.schemaRegistry }}
{{- $termFile := include "moodstream.termFile" . }}
{{- if ne 3 (list $kafka.inputTopic $kafka.outputTopic $kafka.deadLetterTopic | uniq | len) }}
{{- fail "kafka.inputTopic, outputTopic and deadLetterTopic must differ" }}
{{- end }}
{{- if ne (empty $kafka.sasl.mechanism) (empty $kafka.sasl.existingSecret) }}
{{- fail "kafka.sasl.mechanism and kafka.sasl.existingSecret must be set together" }}
{{- end }}
{{- if and .Values.model.url .Values.model.volume }}
{{- fail "set model.url or model.volume, not both" }}
{{- end }}
{{- if and (not $registry.url) (or (ne .Values.worker.outputFormat "json") $registry.auth.existingSecret $registry.tls.existingSecret) }}
{{- fail "schemaRegistry.url is required by the registry's Secrets, and by a worker.outputFormat other than json" }}
{{- end }}
{{- if and $kafka.sasl.oauthExtensions (ne $kafka.sasl.mechanism "OAUTHBEARER") }}
{{- fail "kafka.sasl.oauthExtensions requires kafka.sasl.mechanism=OAUTHBEARER" }}
{{- end }}
{{- $env := dict
  "MOODSTREAM_BROKERS" (include "moodstream.brokers" .)
  "MOODSTREAM_INPUT_TOPIC" $kafka.inputTopic
  "MOODSTREAM_OUTPUT_TOPIC" $kafka.outputTopic
  "MOODSTREAM_DEAD_LETTER_TOPIC" $kafka.deadLetterTopic
  "MOODSTREAM_GROUP" $kafka.group
  "MOODSTREAM_DELIVERY" $kafka.delivery
  "MOODSTREAM_COMPRESSION" $kafka.compression
  "MOODSTREAM_KAFKA_PROPERTY" (include "moodstream.pairs" $kafka.properties)
  "MOODSTREAM_SECURITY_PROTOCOL" (include "moodstream.protocol" .)
  "MOODSTREAM_SASL_MECHANISM" $kafka.sasl.mechanism
  "MOODSTREAM_OAUTH_TOKEN_URL" $kafka.sasl.oauthTokenUrl
  "MOODSTREAM_OAUTH_SCOPE" $kafka.sasl.oauthScope
  "MOODSTREAM_OAUTH_EXTENSION" (include "moodstream.pairs" $kafka.sasl.oauthExtensions)
  "MOODSTREAM_SCHEMA_REGISTRY_URL" $registry.url
  "MOODSTREAM_OUTPUT_FORMAT" .Values.worker.outputFormat
  "MOODSTREAM_HTTP_HOST" "0.0.0.0"
  "MOODSTREAM_HTTP_PORT" "9464"
  "MOODSTREAM_ENGINE" .Values.worker.engine
  "MOODSTREAM_THREADS" (include "moodstream.threads" .)
  "MOODSTREAM_DRAIN_SECONDS" .Values.worker.drainSeconds
  "MOODSTREAM_TRACK" (include "moodstream.trackVariable" .)
  "MOODSTREAM_MAX_METRIC_TERMS" .Values.worker.maxMetricTerms
  "MOODSTREAM_KEEP" (join "," .Values.worker.keep) }}
{{- range $client := list (list "MOODSTREAM_TLS" "tls" $kafka.tls) (list "MOODSTREAM_SCHEMA_REGISTRY" "registry-tls" $registry.tls) }}
{{- $prefix := index $client 0 }}
{{- $directory := printf "/secrets/%s" (index $client 1) }}
{{- $tls := index $client 2 }}
{{- if and $tls.existingSecret $tls.caKey }}
{{- $_ := set $env (printf "%s_CA_FILE" $prefix) (printf "%s/%s" $directory $tls.caKey) }}
{{- end }}
{{- if and $tls.existingSecret $tls.certKey }}
{{- $_ := set $env (printf "%s_CERT_FILE" $prefix) (printf "%s/%s" $directory $tls.certKey) }}
{{- $_ := set $env (printf "%s_KEY_FILE" $prefix) (printf "%s/%s" $directory $tls.keyKey) }}
{{- end }}
{{- end }}
{{- if $registry.auth.existingSecret }}
{{- $_ := set $env "MOODSTREAM_SCHEMA_REGISTRY_PASSWORD_FILE" (printf "/secrets/registry-auth/%s" $registry.auth.passwordKey) }}
{{- end }}
{{- if $termFile }}
{{- $_ := set $env "MOODSTREAM_TRACK_FILE" "/terms/terms.txt" }}
{{- end }}
{{- if include "moodstream.usesToken" . }}
{{- $_ := set $env "MOODSTREAM_OAUTH_TOKEN_FILE" (printf "/secrets/sasl/%s" $kafka.sasl.tokenKey) }}
{{- else if $kafka.sasl.mechanism }}
{{- $_ := set $env "MOODSTREAM_SASL_PASSWORD_FILE" (printf "/secrets/sasl/%s" $kafka.sasl.passwordKey) }}
{{- end }}
{{- if or .Values.model.url .Values.model.volume }}
{{- $_ := set $env "MOODSTREAM_MODEL" (printf "/model/%s" (ternary "bundle" .Values.model.path (ne .Values.model.url "")) | clean) }}
{{- end }}
{{- if .Values.gpu.enabled }}
{{- $_ := set $env "MOODSTREAM_EXPECT_GPU" "true" }}
{{- $_ := set $env "MOODSTREAM_ENGINE_CACHE" "/engines" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "moodstream.metadata" (list . "" dict) | nindent 2 }}
data:
  {{- range $name, $value := mergeOverwrite $env .Values.worker.env }}
  {{- if toString $value }}
  {{ $name }}: {{ include "moodstream.scalar" $value | quote }}
  {{- end }}
  {{- end }}
{{- if $termFile }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "moodstream.metadata" (list . "-terms" dict) | nindent 2 }}
# YAML can't hold every character that the file may have, such as a byte order mark.
binaryData:
  terms.txt: {{ b64enc $termFile | quote }}
{{- end }}
