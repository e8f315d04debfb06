{{/* Short enough to take a suffix within Kubernetes' 63 characters. */}}
{{- define "moodstream.name" -}}
{{- ternary .Release.Name (printf "%s-moodstream" .Release.Name) (contains "moodstream" .Release.Name) | trunc 46 | trimSuffix "-" }}
{{- end }}

{{- define "moodstream.selector" -}}
app.kubernetes.io/name: moodstream
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: worker
{{- end }}

{{- define "moodstream.labels" -}}
app.kubernetes.io/name: moodstream
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "moodstream.workloadKind" -}}
{{ ternary "StatefulSet" "Deployment" .Values.kafka.staticMembership }}
{{- end }}

{{- define "moodstream.serviceAccountName" -}}
{{- with .Values.serviceAccount }}
{{- required "serviceAccount.create=false requires serviceAccount.name" (.name | default (ternary (include "moodstream.name" $) "" .create)) }}
{{- end }}
{{- end }}

{{/* Formats a string, number or boolean; toString would write 1000000 as 1e+06. */}}
{{- define "moodstream.scalar" -}}
{{ ternary . (toJson .) (kindIs "string" .) }}
{{- end }}

{{/* Formats a map as KEY=VALUE pairs, separated by commas. */}}
{{- define "moodstream.pairs" -}}
{{- $pairs := list }}
{{- range $key, $value := . }}
{{- $pairs = append $pairs (printf "%s=%s" $key (include "moodstream.scalar" $value)) }}
{{- end }}
{{- join "," $pairs }}
{{- end }}

{{/* Linux limits a variable to 128 KiB, so a longer worker.track goes into the term file. */}}
{{- define "moodstream.trackVariable" -}}
{{- $terms := join "," .Values.worker.track }}
{{- if lt (len $terms) 100000 }}{{ $terms }}{{ end }}
{{- end }}

{{- define "moodstream.termFile" -}}
{{- if and .Values.worker.track (not (include "moodstream.trackVariable" .)) }}
{{- printf "%s\n" (join "\n" .Values.worker.track) }}
{{- end }}
{{- .Values.worker.trackFile }}
{{- end }}

{{/* The Secrets that are mounted at /secrets/NAME, by NAME. */}}
{{- define "moodstream.secrets" -}}
{{- $registry := .Values.schemaRegistry }}
{{- range $name, $secret := dict "tls" .Values.kafka.tls "sasl" .Values.kafka.sasl "registry-tls" $registry.tls "registry-auth" $registry.auth }}
{{- with $secret.existingSecret }}
{{ $name }}: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list $ SUFFIX EXTRA_LABELS). */}}
{{- define "moodstream.metadata" -}}
{{- $ := index . 0 -}}
name: {{ include "moodstream.name" $ }}{{ index . 1 }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- merge (include "moodstream.labels" $ | fromYaml) (index . 2) $.Values.commonLabels | toYaml | nindent 2 }}
{{- end }}

{{- define "moodstream.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default (printf "%s%s" .Chart.AppVersion (ternary "-tensorrt" "" .Values.gpu.enabled)) }}
{{- end }}

{{- define "moodstream.brokers" -}}
{{ join "," .Values.kafka.brokers }}
{{- end }}

{{- define "moodstream.protocol" -}}
{{- with .Values.kafka }}
{{- .securityProtocol | default (ternary "SASL_SSL" (ternary "SSL" "PLAINTEXT" (ne .tls.existingSecret "")) (ne .sasl.mechanism "")) }}
{{- end }}
{{- end }}

{{- define "moodstream.usesToken" -}}
{{- if and (eq .Values.kafka.sasl.mechanism "OAUTHBEARER") (not .Values.kafka.sasl.oauthTokenUrl) }}true{{ end }}
{{- end }}

{{/* More threads than the CPU limit would only be throttled. */}}
{{- define "moodstream.threads" -}}
{{- $cpu := dig "limits" "cpu" (dig "requests" "cpu" 1 .Values.resources) .Values.resources | toString }}
{{- max 1 (ternary (div (trimSuffix "m" $cpu | int) 1000) (float64 $cpu | int) (hasSuffix "m" $cpu)) }}
{{- end }}

{{/* Pod settings shared by the workers and the build Job. */}}
{{- define "moodstream.pod" -}}
serviceAccountName: {{ include "moodstream.serviceAccountName" . | quote }}
automountServiceAccountToken: false
# Service links would add MOODSTREAM_* variables of their own.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  {{- with .Values.runAsId }}
  runAsUser: {{ int . }}
  runAsGroup: {{ int . }}
  fsGroup: {{ int . }}
  {{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- if and .Values.gpu.enabled .Values.gpu.runtimeClassName }}
runtimeClassName: {{ quote .Values.gpu.runtimeClassName }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with concat .Values.tolerations (ternary .Values.gpu.tolerations list .Values.gpu.enabled) }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "moodstream.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "moodstream.gpuLimit" -}}
{{- if .Values.gpu.enabled }}
limits: {{ dict .Values.gpu.resourceName 1 | toJson }}
{{- end }}
{{- end }}

{{- define "moodstream.workerResources" -}}
{{- $resources := deepCopy .Values.resources }}
{{- if .Values.gpu.enabled }}
{{- $memory := dict "memory" .Values.gpu.memory }}
{{- $resources = mergeOverwrite $resources (dict "requests" $memory "limits" (deepCopy $memory)) (include "moodstream.gpuLimit" . | fromYaml) }}
{{- end }}
{{- toJson $resources }}
{{- end }}

{{- define "moodstream.engineVolume" -}}
- name: engines
  {{- with .Values.gpu.engineCacheClaim }}
  persistentVolumeClaim: {claimName: {{ quote . }}}
  {{- else }}
  emptyDir: {}
  {{- end }}
{{- end }}
