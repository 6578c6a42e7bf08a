# One Linux machine: docker compose --file infra/compose.yaml up --build
# Every service shares the machine's network and listens on loopback only. See docs/install.md.
x-service: &service
  network_mode: host
  restart: unless-stopped

x-crackle: &crackle
  <<: *service
  build: { context: .., dockerfile: infra/Dockerfile }
  init: true
  depends_on:
    kafka: { condition: service_healthy }

services:
  kafka:
    <<: *service
    image: apache/kafka:4.2.2
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9091
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://127.0.0.1:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9091
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_ABORT_TIMED_OUT_TRANSACTION_CLEANUP_INTERVAL_MS: 1000
      KAFKA_LOG_RETENTION_CHECK_INTERVAL_MS: 10000
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: /opt/kafka/bin/kafka-cluster.sh cluster-id --bootstrap-server 127.0.0.1:9092
      interval: 30s
      timeout: 20s
      start_period: 60s

  worker-1:
    <<: *crackle
    command: run --brokers 127.0.0.1:9092 --metrics 9464

  worker-2:
    <<: *crackle
    command: run --brokers 127.0.0.1:9092 --metrics 9465

  gateway:
    <<: *crackle
    command: gateway --brokers 127.0.0.1:9092 --data /var/lib/crackle
    volumes:
      - history:/var/lib/crackle

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command: --config.file=/etc/prometheus/compose.yml --storage.tsdb.path=/prometheus --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    command: --config.file=/etc/alertmanager/alertmanager.yml --storage.path=/alertmanager --web.listen-address=127.0.0.1:9093 --cluster.listen-address=
    volumes:
      - ./alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager

volumes:
  kafka:
  history:
  prometheus:
  alertmanager:
