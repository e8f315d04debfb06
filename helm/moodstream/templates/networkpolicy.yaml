{{- $policy := .Values.networkPolicy }}
{{- if ternary (or .Values.worker.track .Values.worker.trackFile) $policy.enabled (eq (toString $policy.enabled) "auto") }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "moodstream.metadata" (list . "" dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "moodstream.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- /* A rule with an empty `from` would admit every source. */}}
  {{- with $policy.ingressFrom }}
  ingress:
    - from: {{ toJson . }}
      ports:
        - {protocol: TCP, port: 9464}
  {{- end }}
  {{- with $policy.egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
