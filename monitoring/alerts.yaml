# Prometheus alert rules. Figures from the store are the same on every replica, so the rules take their max.
# Those on millrace_troubles fire for what the console lists.
groups:
  - name: millrace
    rules:
      - alert: MillraceAbsent
        expr: absent(millrace_store_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Millrace process is being scraped.

      - alert: MillraceStoreAway
        expr: millrace_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot reach the store, so it accepts and delivers nothing.'

      - alert: MillraceStoreNearlyFull
        expr: max(millrace_store_memory_bytes / millrace_store_memory_limit_bytes) > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The store uses {{ $value | humanizePercentage }} of store.memory. Intake stops at the limit.

      - alert: MillraceBacklogNearlyFull
        expr: >-
          max by (route) (millrace_backlog_items / millrace_backlog_limit_items) > 0.8
          or max by (route) (millrace_backlog_bytes / millrace_backlog_limit_bytes) > 0.8
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The backlog of {{ $labels.route }} is at {{ $value | humanizePercentage }} of its limit.

      - alert: MillraceWorkIsOld
        expr: >-
          max by (route) (millrace_backlog_age_seconds) > 3600
          unless max by (route) (millrace_troubles{kind="paused"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Work on {{ $labels.route }} has waited for {{ $value | humanizeDuration }}.

      # Only a worker takes back the jobs of one that has died, so they stay active when the last is gone.
      - alert: MillraceQueueUnattended
        expr: >-
          max by (route, queue) (millrace_queue_startable_jobs + millrace_queue_active_jobs) > 0
          and max by (route, queue) (millrace_queue_workers) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker takes the {{ $labels.queue }} jobs of {{ $labels.route }}. Check that its role is running.

      - alert: MillraceRoleMissing
        expr: >-
          max by (route) (millrace_troubles{kind="unserved",severity="critical"}) > 0
          unless on (route) ALERTS{alertname="MillraceQueueUnattended"}
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No process runs a role that {{ $labels.route }} needs. The console names it.

      - alert: MillraceStalled
        expr: max by (route, destination) (millrace_troubles{kind="stalled",severity="critical"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Work on {{ $labels.route }} has not moved for over five minutes. The console has the cause.

      # One batch that always fails makes no outage, but may hold up all that is left.
      - alert: MillraceReceiverDown
        expr: >-
          max by (route, destination) (millrace_troubles{kind="outage"}) > 0
          or max by (route, destination) (increase(millrace_delivery_failures_total[10m])) > 0
          and max by (route, destination) (increase(millrace_delivered_items_total[10m])) == 0
          and max by (route, destination) (millrace_pending_items) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Deliveries from {{ $labels.route }} to {{ $labels.destination }} keep failing.

      - alert: MillraceBatchHeld
        expr: max by (route, destination) (millrace_troubles{kind="held"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A batch from {{ $labels.route }} to {{ $labels.destination }} is held, and its key waits behind it.

      - alert: MillraceDeadLetters
        expr: max by (route) (millrace_dead_letters) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: 'Dead letters on {{ $labels.route }}: {{ $value }}.'

      - alert: MillraceStepFailing
        expr: max by (route) (millrace_troubles{kind="problem"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A step of {{ $labels.route }}, such as reading a mailbox, keeps failing. The console has the cause.

      - alert: MillraceLate
        expr: max by (route) (millrace_troubles{kind="late"}) > 0
        labels: { severity: critical }
        annotations:
          summary: What was due on {{ $labels.route }} has not come.

      - alert: MillraceInterchangeRejected
        expr: >-
          sum by (route, destination)
          (max by (route, destination, state) (millrace_open_acknowledgements{state=~"rejected|partial"})) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Rejected interchanges from {{ $labels.route }} to {{ $labels.destination }}: {{ $value }}.'

      - alert: MillraceAcknowledgementOverdue
        expr: max by (route, destination) (millrace_open_acknowledgements{state="overdue"}) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Overdue interchanges from {{ $labels.route }} to {{ $labels.destination }}: {{ $value }}.'

      - alert: MillraceReloadRefused
        expr: max(millrace_troubles{kind="configuration",severity="critical"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A reload was refused, and no process could start on those files. The console has the errors.

      - alert: MillraceVersionsDiffer
        expr: max(millrace_troubles{kind="configuration",severity="warning"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Some processes run an older configuration. The console names them.

      - alert: MillraceAlertsFailing
        expr: max(millrace_troubles{kind="channel"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A channel under notify does not take its alerts. The console has the cause.

      - alert: MillraceLeftPaused
        expr: max by (route) (millrace_troubles{kind="paused"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: 'Delivery on {{ $labels.route }} has been paused for over an hour.'

      - alert: MillraceTurningSendersAway
        expr: >-
          sum(rate(millrace_intake_responses_total{status=~"429|503"}[5m]))
          / sum(rate(millrace_intake_responses_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of HTTP messages are answered with 429 or 503.'
