# prometheus.yml, for the two workers of compose.yaml.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: crackle-gateway
    static_configs:
      - targets: ["127.0.0.1:9463"]

  - job_name: crackle-worker
    static_configs:
      - targets: ["127.0.0.1:9464", "127.0.0.1:9465"]
