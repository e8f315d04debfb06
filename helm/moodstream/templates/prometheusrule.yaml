{{- if .Values.prometheusRule.enabled }}
{{- $release := printf "namespace=%q, job=%q" .Release.Namespace (include "moodstream.name" .) }}
{{- $spec := .Files.Get "alerts/rules.yaml" | replace `job=~".+"` $release | fromYaml }}
{{- $settingsByAlert := dict
  "MoodstreamNegativeSpike" .Values.prometheusRule.negativeShare
  "MoodstreamNegativeVolume" .Values.prometheusRule.negativeVolume }}
{{- range $rule := (first $spec.groups).rules }}
{{- with get $settingsByAlert $rule.alert }}
{{- $_ := set $rule.labels "severity" .severity }}
{{- range $name, $threshold := omit . "severity" }}
{{- $_ := set $rule "expr" (regexReplaceAll (printf `[0-9.]+ # %s\b` $name) $rule.expr (printf "%s # %s" (toJson $threshold) $name)) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "moodstream.metadata" (list . "" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
