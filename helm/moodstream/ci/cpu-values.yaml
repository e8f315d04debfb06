kafka:
  brokers: [kafka-0:9092, kafka-1:9092]
worker:
  track: [train, "#monday"]
resources:
  limits: {cpu: 2500m}
buildJob: {enabled: true, dataClaim: data, outputClaim: models}
