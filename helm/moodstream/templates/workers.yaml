{{- $selector := include "moodstream.selector" . | fromYaml }}
{{- $secrets := include "moodstream.secrets" . | fromYaml }}
{{- $hasTermFile := ne "" (include "moodstream.termFile" .) }}
{{- $usernames := dict }}
{{- if and .Values.kafka.sasl.mechanism (not (include "moodstream.usesToken" .)) }}
{{- $_ := set $usernames "MOODSTREAM_SASL_USERNAME" .Values.kafka.sasl }}
{{- end }}
{{- if .Values.schemaRegistry.auth.existingSecret }}
{{- $_ := set $usernames "MOODSTREAM_SCHEMA_REGISTRY_USERNAME" .Values.schemaRegistry.auth }}
{{- end }}
apiVersion: apps/v1
kind: {{ include "moodstream.workloadKind" . }}
metadata:
  {{- include "moodstream.metadata" (list . "" dict) | nindent 2 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  {{- if .Values.kafka.staticMembership }}
  serviceName: {{ include "moodstream.name" . }}
  podManagementPolicy: Parallel
  {{- else }}
  strategy:
    type: RollingUpdate
    {{- if .Values.gpu.enabled }}
    # A surge pod would wait for a GPU that the old pod holds.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 300 }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "moodstream.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (deepCopy $selector) .Values.podLabels .Values.commonLabels | toYaml | nindent 8 }}
      annotations:
        {{- $checksum := include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
        {{- merge (dict "checksum/config" $checksum) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "moodstream.pod" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ set (deepCopy .) "labelSelector" (.labelSelector | default (dict "matchLabels" $selector)) | toJson }}
        {{- end }}
      {{- end }}
      terminationGracePeriodSeconds: {{ add .Values.worker.drainSeconds 20 }}
      {{- with .Values.model.url }}
      initContainers:
        - name: fetch
          image: {{ include "moodstream.image" $ | quote }}
          {{- include "moodstream.container" $ | nindent 10 }}
          command: [moodstream, fetch]
          env:
            - {name: MOODSTREAM_URL, value: {{ replace "$" "$$" . | quote }}}
            - {name: MOODSTREAM_SHA256, value: {{ required "model.url requires model.sha256" $.Values.model.sha256 | quote }}}
            - {name: MOODSTREAM_OUT, value: /model/bundle}
          resources: {{ toJson $.Values.resources }}
          volumeMounts:
            - {name: model, mountPath: /model}
      {{- end }}
      containers:
        - name: worker
          image: {{ include "moodstream.image" . | quote }}
          {{- include "moodstream.container" . | nindent 10 }}
          command: [moodstream, worker]
          envFrom:
            - configMapRef: {name: {{ include "moodstream.name" . }}}
            {{- range .Values.worker.envFrom }}
            - {{ toJson . }}
            {{- end }}
          {{- if or $usernames .Values.kafka.staticMembership }}
          env:
            {{- range $name, $login := $usernames }}
            - name: {{ $name }}
              valueFrom:
                secretKeyRef: {name: {{ quote $login.existingSecret }}, key: {{ quote $login.usernameKey }}}
            {{- end }}
            {{- if .Values.kafka.staticMembership }}
            - name: MOODSTREAM_GROUP_INSTANCE_ID
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{- end }}
          {{- end }}
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div .Values.startupSeconds 2 }}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources: {{ include "moodstream.workerResources" . }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- range $name, $_ := $secrets }}
            - {name: {{ $name }}, mountPath: /secrets/{{ $name }}, readOnly: true}
            {{- end }}
            {{- if $hasTermFile }}
            - {name: terms, mountPath: /terms, readOnly: true}
            {{- end }}
            {{- if or .Values.model.url .Values.model.volume }}
            - {name: model, mountPath: /model, readOnly: true}
            {{- end }}
            {{- if .Values.gpu.enabled }}
            - {name: engines, mountPath: /engines}
            {{- end }}
            {{- range .Values.worker.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- range $name, $secret := $secrets }}
        - {name: {{ $name }}, secret: {secretName: {{ quote $secret }}, defaultMode: 288}} # 0440
        {{- end }}
        {{- if $hasTermFile }}
        - {name: terms, configMap: {name: {{ include "moodstream.name" . }}-terms}}
        {{- end }}
        {{- if or .Values.model.url .Values.model.volume }}
        - {{ merge (dict "name" "model") (.Values.model.volume | default (dict "emptyDir" dict)) | toJson }}
        {{- end }}
        {{- if .Values.gpu.enabled }}
        {{- include "moodstream.engineVolume" . | nindent 8 }}
        {{- end }}
        {{- range .Values.worker.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
