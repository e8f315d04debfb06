# Workers. Those beyond the input topic's partition count stay idle. Ignored when keda.enabled is set.
replicaCount: 2

# The worker's image, built from deploy/Dockerfile and pushed to your own registry.
image:
  # For example registry.example.com/moodstream.
  repository: moodstream
  # Default: the chart's appVersion, with -tensorrt added when gpu.enabled is set.
  tag: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
  # Names of existing Secrets for the registry.
  pullSecrets: []

# The cluster. The topics must exist: `moodstream doctor --create-topics` creates them.
kafka:
  # host:port pairs, as a list or separated by commas.
  brokers: kafka:9092
  # Where posts arrive.
  inputTopic: posts
  # Where records go.
  outputTopic: scores
  # Where unreadable messages go.
  deadLetterTopic: dead-letters
  # The consumer group. A new group starts at the earliest offset.
  group: moodstream
  # at-least-once or exactly-once. Consumers see each record once only with isolation.level=read_committed.
  delivery: at-least-once
  # The outputs' codec: lz4, zstd, gzip, snappy or none.
  compression: lz4
  # Run workers as a StatefulSet, each pod's name as its group.instance.id, so that a restart causes no rebalance.
  staticMembership: false
  # Other librdkafka properties, such as client.rack: eu-west-1a. They are stored in a ConfigMap, so add no secrets.
  properties: {}
  # PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL. Default: SASL_SSL with a mechanism, SSL with a TLS Secret.
  securityProtocol: ""
  # Certificates, as PEM.
  tls:
    # An existing Secret. With none, brokers are verified against the image's CAs.
    existingSecret: ""
    # Its key for the brokers' CA, or "" for the image's CAs.
    caKey: ca.crt
    # Its key for the client's certificate, such as tls.crt. Setting it enables mTLS.
    certKey: ""
    # Its key for the client's private key.
    keyKey: tls.key
  # Authentication.
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
    mechanism: ""
    # An existing Secret with the credentials.
    existingSecret: ""
    # Its key for the user, or the OAuth client's id.
    usernameKey: username
    # Its key for the password, or the OAuth client's secret.
    passwordKey: password
    # Its key for a static OAuth token, used when oauthTokenUrl is empty.
    tokenKey: token
    # Where to get tokens with the client-credentials grant.
    oauthTokenUrl: ""
    # The scope to request.
    oauthScope: ""
    # SASL extensions, such as logicalCluster and identityPoolId for Confluent Cloud.
    oauthExtensions: {}

# For Avro, Protobuf and JSON Schema messages.
schemaRegistry:
  # Its URL, or several separated by commas.
  url: ""
  # Basic authentication.
  auth:
    # An existing Secret with the credentials.
    existingSecret: ""
    # Its key for the user.
    usernameKey: username
    # Its key for the password.
    passwordKey: password
  # Certificates, as PEM. Those of kafka.tls do not apply to the registry.
  tls:
    # An existing Secret. With none, the registry is verified against the image's CAs.
    existingSecret: ""
    # Its key for the registry's CA, or "" for the image's CAs.
    caKey: ca.crt
    # Its key for the client's certificate, such as tls.crt. Setting it enables mTLS.
    certKey: ""
    # Its key for the client's private key.
    keyKey: tls.key

# How posts are read and scored.
worker:
  # auto, cpu, tensorrt or cuda.
  engine: auto
  # Terms to score sentiment toward, each as NAME or NAME=ALIAS|ALIAS. Up to 5,000 aliases, with those of trackFile.
  track: []
  # More terms, one a line: --set-file worker.trackFile=terms.txt
  trackFile: ""
  # How many terms, from the first, get their own metrics and alerts. Each adds four series to every worker.
  maxMetricTerms: 100
  # json, or with schemaRegistry.url, avro or protobuf.
  outputFormat: json
  # Fields to copy from each post to its record.
  keep: []
  # How long a stopping worker waits for its last outputs. The pod's grace period is 20 s longer.
  drainSeconds: 15
  # Any other flag, by its variable: MOODSTREAM_TEXT_FIELD: body.text
  env: {}
  # Secrets or ConfigMaps with more variables, which override the chart's: [{secretRef: {name: scorer}}]
  envFrom: []
  # Added to each worker pod.
  extraVolumes: []
  # Added to the worker's container.
  extraVolumeMounts: []

# The bundle. With neither a volume nor a URL, workers use the one in the image.
model:
  # Any volume source, such as persistentVolumeClaim: {claimName: models}.
  volume: {}
  # The bundle's directory within that volume.
  path: ""
  # A tar file of a bundle, which an init container downloads.
  url: ""
  # That file's SHA-256. Required with url.
  sha256: ""

# Scoring on an NVIDIA GPU.
gpu:
  # Give each worker one GPU, and replace workers without a surge pod.
  enabled: false
  # The device plugin's resource.
  resourceName: nvidia.com/gpu
  # Such as nvidia, where that is not the nodes' default runtime.
  runtimeClassName: ""
  # Added to the tolerations below.
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  # Replaces resources.limits.memory and requests.memory: TensorRT compiles in host memory.
  memory: 6Gi
  # An existing claim for compiled engines. With none, each new pod compiles its own.
  engineCacheClaim: ""

# For each worker. Its threads are the CPU limit, rounded down. The teacher needs 2Gi.
resources:
  requests: {cpu: "1", memory: 256Mi}
  limits: {cpu: "1", memory: 512Mi}

# How long a worker may take to become ready, which includes compiling its engines.
startupSeconds: 900

# Limits voluntary evictions.
podDisruptionBudget:
  # Create the budget.
  enabled: true
  # A number or a percentage.
  maxUnavailable: 1

# Added to every object and pod.
commonLabels: {}
# Added to each worker pod.
podAnnotations: {}
# Added to each worker pod.
podLabels: {}
# The service account of workers and the build Job.
serviceAccount:
  # Create it. Set false to use an existing one.
  create: true
  # Required when create is false. Default: the release's name.
  name: ""
# Added to the created service account, as for workload identity.
serviceAccountAnnotations: {}
# The user, group and volume group of every pod. Use null where the platform assigns them.
runAsId: 10001
# For workers and the build Job.
nodeSelector: {}
# For workers and the build Job.
tolerations: []
# For workers.
affinity: {}
# For workers. A constraint without a labelSelector gets the one that selects them.
topologySpreadConstraints: []
# For workers and the build Job.
priorityClassName: ""

# Restricts access to the metrics port, which has no authentication and shows the tracked terms.
networkPolicy:
  # true, false, or auto: only when worker.track or worker.trackFile is set.
  enabled: auto
  # The NetworkPolicy peers that may connect. Default: Prometheus pods in any namespace. [] admits none.
  ingressFrom:
    - namespaceSelector: {}
      podSelector:
        matchExpressions:
          - {key: app.kubernetes.io/name, operator: In, values: [prometheus, prometheus-agent]}
  # NetworkPolicy egress rules. If set, they must allow DNS, the brokers, and any registry, token or model URL.
  egress: []

# A Job that writes a bundle and, when gpu.enabled is set, compiles it into gpu.engineCacheClaim.
buildJob:
  # Run it. Any change to its settings starts a new Job.
  enabled: false
  # build, finetune or import.
  command: build
  # build: compact, teacher, asc or codemixed.
  model: compact
  # build: cpu, paper (for a GPU) or gold.
  preset: cpu
  # finetune and build: your labelled table, as a path within dataClaim, or an absolute path in an extra volume.
  labelledFile: ""
  # finetune: the bundle to continue from, as a path within outputClaim or an absolute one. Default: the shipped one.
  baseBundle: ""
  # import: a Hugging Face model's name, or a directory's absolute path. dataClaim is mounted at /data.
  source: ""
  # import: the languages that the model scores, such as [en, es].
  languages: []
  # Any other flag by its variable, such as MOODSTREAM_TEXT_COLUMN: body, and variables such as HF_ENDPOINT.
  env: {}
  # Secrets or ConfigMaps with more variables, such as HF_TOKEN: [{secretRef: {name: hugging-face}}]
  envFrom: []
  # Added to the Job's pod.
  extraVolumes: []
  # Added to the container that runs the command.
  extraVolumeMounts: []
  # The image of the Dockerfile's build target. Default: the chart's appVersion, with -build added.
  imageTag: ""
  # An existing claim with the data sets, which build requires, or with your own files.
  dataClaim: ""
  # An existing claim for the bundle, finished stages and pretrained models.
  outputClaim: ""
  # The bundle's directory within that claim. Set model.path to it once the Job is done.
  path: bundle
  # For training.
  resources:
    requests: {cpu: "2", memory: 12Gi}
    limits: {memory: 16Gi}

# The Operations and Mood dashboards, as ConfigMaps for Grafana's sidecar.
dashboards:
  # Create them. Do so in one release only: each dashboard covers them all.
  enabled: true
  # The labels that the sidecar looks for.
  labels: {grafana_dashboard: "1"}

# Needs the Prometheus Operator's CRDs.
serviceMonitor:
  # Create it.
  enabled: false
  # The time between scrapes.
  interval: 15s
  # The labels that your Prometheus selects, such as release: kube-prometheus-stack.
  labels: {}

# The alerts in alerts/rules.yaml, for this release. Needs the Prometheus Operator's CRDs.
prometheusRule:
  # Create it.
  enabled: false
  # The labels that your Prometheus selects.
  labels: {}
  # MoodstreamNegativeSpike: a term's negative share over 15 minutes, against the six hours before.
  negativeShare:
    # The minimum rise; 0.2 is 20 points.
    minIncrease: 0.2
    # The minimum number of scored mentions in the 15 minutes.
    minMentions: 20
    # The alert's severity label.
    severity: info
  # MoodstreamNegativeVolume: a term's negative posts in 15 minutes, against the mean of the six hours before.
  negativeVolume:
    # The minimum multiple of that mean.
    minRatio: 5
    # The minimum number of negative posts in the 15 minutes.
    minNegativePosts: 20
    # The alert's severity label.
    severity: warning

# Scaling on the group's lag. Needs KEDA's CRDs.
keda:
  # Create the ScaledObject, and leave replicas out of the Deployment.
  enabled: false
  # The brokers as KEDA's namespace resolves them. Default: kafka.brokers, with .NAMESPACE.svc after a host with no dot.
  brokers: ""
  # The minimum number of workers.
  minReplicas: 1
  # The maximum. KEDA also stops at the partition count.
  maxReplicas: 6
  # Lag for each worker: about three seconds of the compact model's work. A worker that keeps up is still
  # up to one second behind, since it commits once a second. Use about 100 for the teacher on a CPU.
  lagThreshold: 100000
