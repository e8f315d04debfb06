{{- if .Values.keda.enabled }}
{{- $name := include "moodstream.name" . }}
{{- $kafka := .Values.kafka }}
{{- if include "moodstream.usesToken" . }}
{{- fail "KEDA can't use a static OAuth token; set kafka.sasl.oauthTokenUrl" }}
{{- end }}
{{- /* KEDA runs in its own namespace, where a bare service name does not resolve. */}}
{{- $brokers := list }}
{{- range include "moodstream.brokers" . | nospace | splitList "," | compact }}
{{- $brokers = append $brokers (regexReplaceAll `^([\w-]+)(:\d+)?$` . (printf "${1}.%s.svc${2}" $.Release.Namespace)) }}
{{- end }}
{{- $secrets := list }}
{{- with $kafka.sasl.existingSecret }}
{{- $secrets = append $secrets (dict "parameter" "username" "name" . "key" $kafka.sasl.usernameKey) }}
{{- $secrets = append $secrets (dict "parameter" "password" "name" . "key" $kafka.sasl.passwordKey) }}
{{- end }}
{{- with $kafka.tls.existingSecret }}
{{- if $kafka.tls.caKey }}
{{- $secrets = append $secrets (dict "parameter" "ca" "name" . "key" $kafka.tls.caKey) }}
{{- end }}
{{- if $kafka.tls.certKey }}
{{- $secrets = append $secrets (dict "parameter" "cert" "name" . "key" $kafka.tls.certKey) }}
{{- $secrets = append $secrets (dict "parameter" "key" "name" . "key" $kafka.tls.keyKey) }}
{{- end }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "moodstream.metadata" (list . "" dict) | nindent 2 }}
spec:
  scaleTargetRef: {kind: {{ include "moodstream.workloadKind" . }}, name: {{ $name }}}
  minReplicaCount: {{ .Values.keda.minReplicas }}
  maxReplicaCount: {{ .Values.keda.maxReplicas }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ .Values.keda.brokers | default $brokers | join "," | quote }}
        consumerGroup: {{ quote $kafka.group }}
        topic: {{ quote $kafka.inputTopic }}
        lagThreshold: {{ int .Values.keda.lagThreshold | quote }}
        offsetResetPolicy: earliest # as the worker's; KEDA's default would hide a new group's backlog
        tls: {{ ternary "enable" "disable" (hasSuffix "SSL" (include "moodstream.protocol" .)) }}
        sasl: {{ get (dict "" "none" "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" "OAUTHBEARER" "oauthbearer") $kafka.sasl.mechanism }}
      {{- if $secrets }}
      authenticationRef: {name: {{ $name }}}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "moodstream.metadata" (list . "" dict) | nindent 2 }}
spec:
  secretTargetRef:
    {{- toYaml $secrets | nindent 4 }}
  {{- if $kafka.sasl.oauthTokenUrl }}
  configMapTargetRef:
    - {parameter: oauthTokenEndpointUri, name: {{ $name }}, key: MOODSTREAM_OAUTH_TOKEN_URL}
    {{- if $kafka.sasl.oauthScope }}
    - {parameter: scopes, name: {{ $name }}, key: MOODSTREAM_OAUTH_SCOPE}
    {{- end }}
    {{- if $kafka.sasl.oauthExtensions }}
    - {parameter: oauthExtensions, name: {{ $name }}, key: MOODSTREAM_OAUTH_EXTENSION}
    {{- end }}
  {{- end }}
      {{- end }}
{{- end }}
