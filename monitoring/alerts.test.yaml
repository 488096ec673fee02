# Run with `promtool test rules monitoring/alerts.test.yaml`.
rule_files: [alerts.yaml]
tests:
  - name: a busy, healthy system
    interval: 1m
    input_series:
      - { series: 'millrace_store_up{instance="a"}', values: 1+0x90 }
      - { series: 'millrace_store_memory_bytes{instance="a"}', values: 60+0x90 }
      - { series: 'millrace_store_memory_limit_bytes{instance="a"}', values: 100+0x90 }
      - { series: 'millrace_backlog_items{instance="a",route="r"}', values: 50+0x90 }
      - { series: 'millrace_backlog_items{instance="b",route="r"}', values: 50+0x90 }
      - { series: 'millrace_backlog_limit_items{instance="a",route="r"}', values: 100+0x90 }
      - { series: 'millrace_backlog_limit_items{instance="b",route="r"}', values: 100+0x90 }
      - { series: 'millrace_oldest_age_seconds{route="r"}', values: 80000+60x90 }
      - { series: 'millrace_backlog_age_seconds{route="r"}', values: 600+0x90 }
      - { series: 'millrace_troubles{route="r",destination="d",kind="stalled",severity="warning"}', values: 1+0x90 }
      - { series: 'millrace_queue_startable_jobs{route="r",queue="split"}', values: 3+0x90 }
      - { series: 'millrace_queue_workers{route="r",queue="split"}', values: 1+0x90 }
      - { series: 'millrace_queue_active_jobs{route="r",queue="split"}', values: 1+0x90 }
      - { series: 'millrace_dead_letters{route="r"}', values: 0+0x90 }
      - { series: 'millrace_intake_responses_total{status="202"}', values: 0+1000x90 }
      - { series: 'millrace_intake_responses_total{status="429"}', values: 0+10x90 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 90m, exp_samples: [] }

  - name: nothing is scraped
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{alertname="MillraceAbsent"}', value: 1 }]

  - name: one replica loses the store
    interval: 1m
    input_series:
      - { series: 'millrace_store_up{instance="a"}', values: 1 0 1 1 1 1 }
      - { series: 'millrace_store_up{instance="b"}', values: 1 1 1 0 0 0 }
    alert_rule_test:
      - { alertname: MillraceStoreAway, eval_time: 1m }
      - alertname: MillraceStoreAway
        eval_time: 5m
        exp_alerts:
          - exp_labels: { instance: b, severity: critical }
            exp_annotations: { summary: 'b cannot reach the store, so it accepts and delivers nothing.' }

  - name: the last worker dies with every slot taken, beside a paused queue that needs none
    interval: 1m
    input_series:
      - { series: 'millrace_queue_waiting_jobs{route="r",queue="deliver.a"}', values: 50+0x10 }
      - { series: 'millrace_queue_startable_jobs{route="r",queue="deliver.a"}', values: 0+0x10 }
      - { series: 'millrace_queue_active_jobs{route="r",queue="deliver.a"}', values: 8+0x10 }
      - { series: 'millrace_queue_workers{route="r",queue="deliver.a"}', values: 0+0x10 }
      - { series: 'millrace_queue_waiting_jobs{route="r",queue="deliver.b"}', values: 50+0x10 }
      - { series: 'millrace_queue_startable_jobs{route="r",queue="deliver.b"}', values: 0+0x10 }
      - { series: 'millrace_queue_active_jobs{route="r",queue="deliver.b"}', values: 0+0x10 }
      - { series: 'millrace_queue_workers{route="r",queue="deliver.b"}', values: 0+0x10 }
    alert_rule_test:
      - alertname: MillraceQueueUnattended
        eval_time: 6m
        exp_alerts:
          - exp_labels: { route: r, queue: deliver.a, severity: critical }
            exp_annotations: { summary: No worker takes the deliver.a jobs of r. Check that its role is running. }

  - name: trouble that two replicas report fires once
    interval: 1m
    input_series:
      - { series: 'millrace_store_up{instance="a"}', values: 1+0x20 }
      - { series: 'millrace_store_memory_bytes{instance="a"}', values: 95+0x20 }
      - { series: 'millrace_store_memory_limit_bytes{instance="a"}', values: 100+0x20 }
      - { series: 'millrace_backlog_items{route="r"}', values: 90+0x20 }
      - { series: 'millrace_backlog_limit_items{route="r"}', values: 100+0x20 }
      - { series: 'millrace_backlog_bytes{route="s"}', values: 90+0x20 }
      - { series: 'millrace_backlog_limit_bytes{route="s"}', values: 100+0x20 }
      - { series: 'millrace_backlog_age_seconds{route="r"}', values: 3600+60x20 }
      - { series: 'millrace_queue_startable_jobs{route="r",queue="split"}', values: 4+0x20 }
      - { series: 'millrace_queue_workers{route="r",queue="split"}', values: 0+0x20 }
      - { series: 'millrace_queue_active_jobs{route="r",queue="split"}', values: 0+0x20 }
      - { series: 'millrace_troubles{route="r",destination="d",kind="outage"}', values: 1+0x20 }
      - { series: 'millrace_troubles{route="r",destination="d",kind="held"}', values: 1+0x20 }
      - { series: 'millrace_dead_letters{instance="a",route="r"}', values: 3+0x20 }
      - { series: 'millrace_dead_letters{instance="b",route="r"}', values: 3+0x20 }
      - { series: 'millrace_troubles{route="r",kind="problem"}', values: 1+0x20 }
      - { series: 'millrace_troubles{route="r",kind="late"}', values: 1+0x20 }
      - { series: 'millrace_troubles{kind="channel"}', values: 1+0x20 }
      - { series: 'millrace_troubles{kind="configuration",severity="critical"}', values: 1+0x20 }
      - { series: 'millrace_troubles{kind="configuration",severity="warning"}', values: 1+0x20 }
      - { series: 'millrace_troubles{route="r",kind="unserved",severity="critical"}', values: 1+0x20 }
      - { series: 'millrace_troubles{route="s",kind="unserved",severity="critical"}', values: 1+0x20 }
      - { series: 'millrace_troubles{route="s",destination="d",kind="stalled",severity="critical"}', values: 1+0x20 }
      - { series: 'millrace_intake_responses_total{status="202"}', values: 0+90x20 }
      - { series: 'millrace_intake_responses_total{status="429"}', values: 0+10x20 }
    alert_rule_test:
      - alertname: MillraceDeadLetters
        eval_time: 20m
        exp_alerts:
          - exp_labels: { route: r, severity: warning }
            exp_annotations: { summary: 'Dead letters on r: 3.' }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="MillraceStoreNearlyFull"}', value: 1 }
          - { labels: '{alertname="MillraceBacklogNearlyFull"}', value: 2 }
          - { labels: '{alertname="MillraceWorkIsOld"}', value: 1 }
          - { labels: '{alertname="MillraceQueueUnattended"}', value: 1 }
          - { labels: '{alertname="MillraceRoleMissing"}', value: 1 }
          - { labels: '{alertname="MillraceStalled"}', value: 1 }
          - { labels: '{alertname="MillraceLate"}', value: 1 }
          - { labels: '{alertname="MillraceAlertsFailing"}', value: 1 }
          - { labels: '{alertname="MillraceReloadRefused"}', value: 1 }
          - { labels: '{alertname="MillraceVersionsDiffer"}', value: 1 }
          - { labels: '{alertname="MillraceReceiverDown"}', value: 1 }
          - { labels: '{alertname="MillraceBatchHeld"}', value: 1 }
          - { labels: '{alertname="MillraceDeadLetters"}', value: 1 }
          - { labels: '{alertname="MillraceStepFailing"}', value: 1 }
          - { labels: '{alertname="MillraceTurningSendersAway"}', value: 1 }

  - name: a paused route is reported as paused, not as old
    interval: 1m
    input_series:
      - { series: millrace_store_up, values: 1+0x70 }
      - { series: 'millrace_troubles{route="r",kind="paused"}', values: 1+0x70 }
      - { series: 'millrace_backlog_age_seconds{route="r"}', values: 4000+60x70 }
    promql_expr_test:
      - { expr: *firing, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 70m
        exp_samples: [{ labels: '{alertname="MillraceLeftPaused"}', value: 1 }]

  - name: a receiver that takes nothing is down without an outage, and one that fails now and then is not
    interval: 1m
    input_series:
      - { series: 'millrace_delivery_failures_total{route="r",destination="down"}', values: 0+1x20 }
      - { series: 'millrace_delivered_items_total{route="r",destination="down"}', values: 7+0x20 }
      - { series: 'millrace_pending_items{route="r",destination="down"}', values: 5+0x20 }
      - { series: 'millrace_delivery_failures_total{route="r",destination="flaky"}', values: 0+1x20 }
      - { series: 'millrace_delivered_items_total{route="r",destination="flaky"}', values: 0+9x20 }
      - { series: 'millrace_pending_items{route="r",destination="flaky"}', values: 5+0x20 }
    alert_rule_test:
      - alertname: MillraceReceiverDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { route: r, destination: down, severity: critical }
            exp_annotations: { summary: Deliveries from r to down keep failing. }

  - name: rejected and overdue interchanges count once for all replicas, until they are resolved
    interval: 1m
    input_series:
      - {
          series: 'millrace_open_acknowledgements{instance="a",route="r",destination="d",state="awaited"}',
          values: 9 9 9,
        }
      - {
          series: 'millrace_open_acknowledgements{instance="a",route="r",destination="d",state="rejected"}',
          values: 0 1 0,
        }
      - {
          series: 'millrace_open_acknowledgements{instance="b",route="r",destination="d",state="rejected"}',
          values: 0 1 0,
        }
      - {
          series: 'millrace_open_acknowledgements{instance="a",route="r",destination="d",state="partial"}',
          values: 0 2 0,
        }
      - {
          series: 'millrace_open_acknowledgements{instance="a",route="r",destination="d",state="overdue"}',
          values: 0 4 0,
        }
      - {
          series: 'millrace_open_acknowledgements{instance="b",route="r",destination="d",state="overdue"}',
          values: 0 4 0,
        }
    alert_rule_test:
      - { alertname: MillraceInterchangeRejected, eval_time: 2m }
      - alertname: MillraceInterchangeRejected
        eval_time: 1m
        exp_alerts:
          - exp_labels: { route: r, destination: d, severity: warning }
            exp_annotations: { summary: 'Rejected interchanges from r to d: 3.' }
      - { alertname: MillraceAcknowledgementOverdue, eval_time: 2m }
      - alertname: MillraceAcknowledgementOverdue
        eval_time: 1m
        exp_alerts:
          - exp_labels: { route: r, destination: d, severity: warning }
            exp_annotations: { summary: 'Overdue interchanges from r to d: 4.' }
