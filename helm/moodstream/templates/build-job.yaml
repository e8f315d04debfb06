{{/* Takes (list BASE_DIRECTORY PATH). */}}
{{- define "moodstream.absolutePath" -}}
{{ ternary (last .) (join "/" .) (isAbs (last .)) }}
{{- end }}

{{/* The Job's command line and variables, as JSON. */}}
{{- define "moodstream.buildCommand" -}}
{{- $job := .Values.buildJob }}
{{- $env := dict "MOODSTREAM_OUT" (printf "/output/%s" $job.path) "HF_HOME" "/output/.pretrained" }}
{{- $labelledFile := include "moodstream.absolutePath" (list "/data" $job.labelledFile) }}
{{- if and (not $job.dataClaim) (or (eq $job.command "build") (and $job.labelledFile (not (isAbs $job.labelledFile)))) }}
{{- fail "buildJob.dataClaim is required by the build command, and by a relative buildJob.labelledFile" }}
{{- end }}
{{- $operand := $job.model }}
{{- if eq $job.command "build" }}
{{- $_ := merge $env (dict "MOODSTREAM_PRESET" $job.preset "MOODSTREAM_DATA" "/data" "MOODSTREAM_CACHE" "/output/.stages") }}
{{- if $job.labelledFile }}
{{- $_ := set $env "MOODSTREAM_LABELLED" $labelledFile }}
{{- end }}
{{- else if eq $job.command "finetune" }}
{{- $_ := required "buildJob.command=finetune requires buildJob.labelledFile" $job.labelledFile }}
{{- $operand = $labelledFile }}
{{- with $job.baseBundle }}
{{- $_ := set $env "MOODSTREAM_MODEL" (include "moodstream.absolutePath" (list "/output" .)) }}
{{- end }}
{{- else }}
{{- $operand = required "buildJob.command=import requires buildJob.source" $job.source }}
{{- with $job.languages }}
{{- $_ := set $env "MOODSTREAM_LANGUAGES" (join "," .) }}
{{- end }}
{{- end }}
{{- dict "arguments" (list "moodstream" $job.command $operand) "env" (mergeOverwrite $env $job.env) | toJson }}
{{- end }}

{{- define "moodstream.buildPod" -}}
{{- $job := .Values.buildJob -}}
{{- $command := include "moodstream.buildCommand" . | fromJson -}}
restartPolicy: OnFailure # finished stages are kept, so a retry resumes
{{ include "moodstream.pod" . }}
{{ ternary "initContainers" "containers" .Values.gpu.enabled }}:
  - name: build
    image: {{ printf "%s:%s" .Values.image.repository ($job.imageTag | default (printf "%s-build" .Chart.AppVersion)) | quote }}
    {{- include "moodstream.container" . | nindent 4 }}
    {{- /* Kubernetes expands $(NAME) in both, unless the $ is doubled. */}}
    command: {{ toJson $command.arguments | replace "$" "$$" }}
    env:
      {{- range $name, $value := $command.env }}
      - {name: {{ quote $name }}, value: {{ include "moodstream.scalar" $value | replace "$" "$$" | quote }}}
      {{- end }}
    {{- with $job.envFrom }}
    envFrom: {{ toJson . }}
    {{- end }}
    resources: {{ mergeOverwrite (deepCopy $job.resources) (include "moodstream.gpuLimit" . | fromYaml) | toJson }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: output, mountPath: /output}
      {{- if $job.dataClaim }}
      - {name: data, mountPath: /data, readOnly: true}
      {{- end }}
      {{- range $job.extraVolumeMounts }}
      - {{ toJson . }}
      {{- end }}
{{- if .Values.gpu.enabled }}
containers:
  - name: compile
    image: {{ include "moodstream.image" . | quote }}
    {{- include "moodstream.container" . | nindent 4 }}
    command: [moodstream, compile, {{ printf "/output/%s" $job.path | quote }}, --engine-cache=/engines]
    resources: {{ include "moodstream.workerResources" . }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: output, mountPath: /output, readOnly: true}
      - {name: engines, mountPath: /engines}
{{- end }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- with $job.dataClaim }}
  - name: data
    persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
  {{- end }}
  - name: output
    persistentVolumeClaim: {claimName: {{ required "buildJob.outputClaim is required" $job.outputClaim | quote }}}
  {{- if .Values.gpu.enabled }}
  {{- include "moodstream.engineVolume" . | nindent 2 }}
  {{- end }}
  {{- range $job.extraVolumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- if .Values.buildJob.enabled }}
{{- $pod := include "moodstream.buildPod" . }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job's pod template is immutable, so the name includes its hash.
  {{- include "moodstream.metadata" (list . (printf "-build-%s" (print $pod (toJson .Values.commonLabels) | sha256sum | trunc 8)) dict) | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    {{- with .Values.commonLabels }}
    metadata:
      labels: {{ toJson . }}
    {{- end }}
    spec:
      {{- $pod | nindent 6 }}
{{- end }}
