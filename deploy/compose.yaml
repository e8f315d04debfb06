# A local stack: docker compose -f deploy/compose.yaml up --build
name: moodstream

x-moodstream: &moodstream
  build: {context: .., dockerfile: deploy/Dockerfile, target: cpu}
  read_only: true
  environment: &environment
    MOODSTREAM_BROKERS: kafka:19092

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 10s
      timeout: 20s
      retries: 12

  topics:
    <<: *moodstream
    command: [doctor, --create-topics]
    depends_on: {kafka: {condition: service_healthy}}

  worker:
    <<: *moodstream
    restart: unless-stopped
    stop_grace_period: 35s
    ports: ["127.0.0.1:9464:9464"]
    environment:
      <<: *environment
      MOODSTREAM_HTTP_HOST: 0.0.0.0
      MOODSTREAM_TRACK: "${TRACK:-flight,laptop,museum}"
    depends_on: {topics: {condition: service_completed_successfully}}

  feeder:
    <<: *moodstream
    restart: unless-stopped # so the samples repeat
    command: [feed, /posts, --rate=2]
    volumes: ["${POSTS:-../stream/moodstream/demo/samples.txt}:/posts:ro"]
    depends_on: {topics: {condition: service_completed_successfully}}

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/moodstream/alerts:/etc/prometheus/alerts:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/mood.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/moodstream.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/moodstream.yaml:ro
      - ../helm/moodstream/dashboards:/dashboards:ro
