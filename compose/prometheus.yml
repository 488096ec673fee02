global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: millrace
    # A service's name has an address for each replica, so this follows `--scale`.
    dns_sd_configs:
      - names: [gateway, poller, splitter, repository, delivery]
        type: A
        port: 7400
        refresh_interval: 10s
