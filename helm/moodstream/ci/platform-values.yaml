kafka:
  delivery: exactly-once
  compression: zstd
  staticMembership: true
  properties: {client.rack: zone-a, socket.receive.buffer.bytes: 1000000}
  sasl:
    mechanism: OAUTHBEARER
    existingSecret: oauth-client
    oauthTokenUrl: https://login.example.com/token
    oauthExtensions: {logicalCluster: lkc-123, identityPoolId: pool-456}
schemaRegistry:
  url: https://registry.example.com
  auth: {existingSecret: registry-login}
  tls: {existingSecret: registry-tls, certKey: tls.crt}
worker:
  outputFormat: avro
  trackFile: |
    acme=acme|@acmehelp|Acme, Inc.
    globex
  envFrom: [{secretRef: {name: scorer-settings}}]
  extraVolumes: [{name: scratch, emptyDir: {}}]
  extraVolumeMounts: [{name: scratch, mountPath: /scratch}]
commonLabels: {team: insights}
serviceAccount: {create: false, name: workloads}
priorityClassName: streaming
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
networkPolicy:
  ingressFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
keda: {enabled: true}
buildJob:
  enabled: true
  command: finetune
  labelledFile: /labels/labelled.csv
  outputClaim: models
  env: {MOODSTREAM_TEXT_COLUMN: body}
  extraVolumes: [{name: labels, configMap: {name: labelled-posts}}]
  extraVolumeMounts: [{name: labels, mountPath: /labels, readOnly: true}]
