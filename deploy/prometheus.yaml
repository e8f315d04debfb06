global:
  scrape_interval: 5s
rule_files: [alerts/rules.yaml]
scrape_configs:
  - job_name: moodstream
    static_configs:
      - targets: ["worker:9464"]
        labels: {namespace: compose}
