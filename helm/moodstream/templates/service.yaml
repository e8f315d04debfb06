apiVersion: v1
kind: Service
metadata:
  {{- include "moodstream.metadata" (list . "" (include "moodstream.selector" . | fromYaml)) | nindent 2 }}
spec:
  clusterIP: None # it only lists the workers, for Prometheus
  selector:
    {{- include "moodstream.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9464, targetPort: http}
