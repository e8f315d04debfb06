{{- if .Values.dashboards.enabled }}
{{- range $path, $content := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "moodstream.metadata" (list $ (printf "-%s" (base $path | trimSuffix ".json")) $.Values.dashboards.labels) | nindent 2 }}
data:
  moodstream-{{ base $path }}: |
    {{- toString $content | nindent 4 }}
{{- end }}
{{- end }}
