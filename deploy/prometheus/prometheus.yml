# Scrapes gateways that run with --metrics-listen 127.0.0.1:9108.
global:
  scrape_interval: 15s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: shortwire
    static_configs:
      - targets: ["127.0.0.1:9108"]
