kafka:
  tls: {existingSecret: kafka-tls, certKey: tls.crt}
  sasl: {mechanism: SCRAM-SHA-512, existingSecret: kafka-login}
model:
  url: https://models.example.com/bundle.tar.gz
  sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true, labels: {release: monitoring}}
keda: {enabled: true}
