# Valkey and the five services, on the IDoc example. Secrets are made at the first start: see docs/deployment.md.
name: millrace

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-after-secrets: &after-secrets
  secrets: { condition: service_completed_successfully }

x-service: &service
  <<: *locked-down
  build: .
  init: true
  restart: unless-stopped
  # Millrace takes up to 25 s to finish or hand back the work in hand.
  stop_grace_period: 30s
  depends_on:
    <<: *after-secrets
    valkey: { condition: service_started }
  entrypoint: [sh, /etc/with-secrets.sh, millrace]
  environment:
    STORE_URL: redis://valkey:6379
    STORE_PASSWORD: ${STORE_PASSWORD:-}
    SERVER_TOKEN: ${SERVER_TOKEN:-}
    INTAKE_TOKEN: ${INTAKE_TOKEN:-}
  volumes:
    - ${CONFIG_DIR:-./k8s/base/config}:/etc/millrace:ro
    - files:/data
    - secrets:/secrets:ro
    - ./compose/with-secrets.sh:/etc/with-secrets.sh:ro
    # On disk, since zip archives of up to read.maxArchiveBytes are copied there.
    - tmp:/tmp
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7400/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  secrets:
    <<: *locked-down
    build: .
    # A new volume belongs to root.
    user: '0:0'
    network_mode: none
    entrypoint: [sh, /etc/make-secrets.sh]
    volumes:
      - ./compose/make-secrets.sh:/etc/make-secrets.sh:ro
      - secrets:/secrets
      - grafana-secret:/secrets/grafana

  valkey:
    <<: *locked-down
    image: valkey/valkey:9.1
    user: '999:999'
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on: *after-secrets
    entrypoint: [sh, /etc/with-secrets.sh]
    command: [valkey-server, /etc/valkey/valkey.conf]
    environment:
      STORE_PASSWORD: ${STORE_PASSWORD:-}
    volumes:
      - ./k8s/base/valkey/valkey.conf:/etc/valkey/valkey.conf:ro
      - store:/data
      - secrets:/secrets:ro
      - ./compose/with-secrets.sh:/etc/with-secrets.sh:ro
    healthcheck:
      test: [CMD, sh, /etc/with-secrets.sh, valkey-cli, -e, ping]
      interval: 10s

  gateway:
    <<: *service
    command: [run, --role, gateway]
    # Each replica needs a port of its own: GATEWAY_PORTS=7400-7402 docker compose up --scale gateway=3
    ports: ['127.0.0.1:${GATEWAY_PORTS:-7400}:7400']

  poller:
    <<: *service
    command: [run, --role, poller]

  splitter:
    <<: *service
    command: [run, --role, splitter]

  repository:
    <<: *service
    command: [run, --role, repository]

  delivery:
    <<: *service
    command: [run, --role, delivery]

  # Puts the sample IDocs into the mailbox: docker compose run --rm samples
  samples:
    <<: *locked-down
    profiles: [samples]
    build: .
    entrypoint: [cp, -R, /app/examples/idoc-to-as400/samples/., /data/inbox]
    volumes: ['files:/data']

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    depends_on:
      <<: *after-secrets
      prometheus: { condition: service_started }
    ports: ['127.0.0.1:3000:3000']
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/PASSWORD
    volumes:
      - ./compose/grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./compose/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/millrace.yml:ro
      - ./monitoring/dashboard.json:/etc/grafana/dashboards/millrace.json:ro
      - grafana:/var/lib/grafana
      - grafana-secret:/secrets:ro

volumes:
  secrets:
  grafana-secret:
  store:
  files:
  tmp:
  prometheus:
  grafana:
