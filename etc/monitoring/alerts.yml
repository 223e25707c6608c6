# Prometheus's rules for servers scraped under a job whose name starts with "berth".
# docs/operations.md says what to do for each.
groups:
  - name: berth
    rules:
      - alert: BerthDown
        expr: up{job=~"berth.*"} == 0 or absent(up{job=~"berth.*"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: Prometheus cannot scrape berth.}

      - alert: BerthStorageDown
        expr: berth_storage_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The database takes no writes.}

      - alert: BerthNoLeader
        expr: max by (job) (berth_leader) == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: No replica runs the background jobs.}

      - alert: BerthServerErrors
        expr: >
          sum by (job, instance) (rate(berth_requests_total{status=~"5.."}[5m]))
          / sum by (job, instance) (rate(berth_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations: {summary: '{{ $value | humanizePercentage }} of requests fail.'}

      - alert: BerthSlowCommits
        expr: histogram_quantile(0.99, rate(berth_commit_duration_seconds_bucket[5m])) > 0.3
        for: 10m
        labels: {severity: warning}
        annotations: {summary: More than 1% of commits take over 0.3 s.}

      - alert: BerthWriteBacklog
        expr: berth_write_queue_depth > 4096
        for: 2m
        labels: {severity: warning}
        annotations: {summary: '{{ $value }} writes are waiting.'}

      - alert: BerthRefusals
        expr: >
          sum by (job) (rate(berth_refusals_total[15m]))
          / sum by (job) (rate(berth_refusals_total[15m]) + rate(berth_placements_total[15m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: '{{ $value | humanizePercentage }} of placements find no node.'}

      - alert: BerthFleetFull
        expr: max by (job, resource) (berth_fill_ratio) > 0.9
        for: 30m
        labels: {severity: warning}
        annotations: {summary: '{{ $value | humanizePercentage }} of {{ $labels.resource }} is claimed.'}

      - alert: BerthFailoverLost
        expr: max by (job, scope) (berth_failover_uncovered_domains) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: 'The fleet cannot absorb the failure of every {{ $labels.scope }}.'}

      - alert: BerthRunningOut
        expr: min by (job, zone, resource) (berth_capacity_left_seconds) / 86400 < 30
        for: 1h
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.resource }} runs out in {{ $value | humanize }} days.'}

      - alert: BerthReservationShort
        expr: max by (job) (berth_reserved_places{state="short"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'Reserved places that have no room: {{ $value }}.'}

      - alert: BerthQoeBreaches
        expr: max by (job) (berth_qoe_breaches) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: 'Workloads that miss their QoE objective: {{ $value }}.'}

      - alert: BerthModelDrifted
        expr: max by (job, class) (berth_qoe_model_drifted) == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: 'The QoE model of {{ $labels.class }} is set aside.'}

      - alert: BerthTelemetryDropped
        expr: rate(berth_telemetry_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: There is no memory for new series of samples.}

      - alert: BerthKubernetesUnwatched
        expr: max by (job, kind) (berth_kubernetes_watching) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'No replica follows the {{ $labels.kind }} of the cluster.'}

      - alert: BerthPrometheusUnread
        expr: max by (job) (berth_prometheus_up) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: No replica can read demand from Prometheus.}

      - alert: BerthNodesShort
        expr: max by (job, resource) (berth_nodes_short) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: 'Nodes that are short of {{ $labels.resource }}: {{ $value }}.'}

      - alert: BerthNodesSilent
        expr: min by (job) (berth_silent{kind="node"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: 'Nodes that have had no sample for an hour: {{ $value }}.'}

      # New workloads are silent until their first sample, so a few are normal.
      - alert: BerthWorkloadsSilent
        expr: min by (job) (berth_silent{kind="workload"}) > max by (job) (berth_workloads) / 10
        for: 30m
        labels: {severity: warning}
        annotations: {summary: 'Running workloads that have had no sample for an hour: {{ $value }}.'}

      - alert: BerthCloudUnread
        expr: min by (job, source) (berth_cloud_up) == 0 or min by (job, source) (berth_cloud_lag_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'berth cannot keep up with [{{ $labels.source }}]; `berth cloud` says why.'}

      - alert: BerthExecutorHalted
        expr: max by (job) (berth_executor_halted) == 1
        labels: {severity: critical}
        annotations: {summary: 'Moves kept failing, so the executor has thrown the stop switch.'}

      - alert: BerthExecutorPaused
        expr: max by (job) (berth_executor_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'An approved plan waits for a stale mirror, sync or sample.'}

      - alert: BerthMoveStuck
        expr: max by (job) (berth_executor_longest_move_seconds) > 4 * 3600
        labels: {severity: warning}
        annotations: {summary: 'A migration has run for over four hours.'}

      # The series begins at the first failure, which increase() alone would miss.
      - alert: BerthReloadFailed
        expr: >
          increase(berth_config_reloads_total{result="failed"}[15m]) > 0
          or (berth_config_reloads_total{result="failed"} unless berth_config_reloads_total{result="failed"} offset 15m)
        labels: {severity: warning}
        annotations: {summary: A new configuration was refused.}

      - alert: BerthFileLimit
        expr: berth_process_open_fds / berth_process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations: {summary: '{{ $value | humanizePercentage }} of the limit on open files is in use.'}
