# For `promtool test rules`. Series have a value a minute. A check without exp_alerts expects silence.
rule_files: [../../etc/monitoring/alerts.yml]
tests:
  - name: BerthDown
    interval: 1m
    input_series:
      - {series: 'up{job="berth", instance="a"}', values: 1x9 0x9}
    alert_rule_test:
      - {alertname: BerthDown, eval_time: 11m}
      - alertname: BerthDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, job: berth, instance: a}
            exp_annotations: {summary: 'Prometheus cannot scrape berth.'}

  - name: BerthDown, with no target
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x9}
    alert_rule_test:
      - {alertname: BerthDown, eval_time: 1m}
      - alertname: BerthDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'Prometheus cannot scrape berth.'}

  - name: BerthStorageDown
    interval: 1m
    input_series:
      - {series: 'berth_storage_up{job="berth", instance="a"}', values: 1 0 1x7 0x9}
    alert_rule_test:
      - {alertname: BerthStorageDown, eval_time: 1m}
      - alertname: BerthStorageDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: berth, instance: a}
            exp_annotations: {summary: 'The database takes no writes.'}

  - name: BerthNoLeader
    interval: 1m
    input_series:
      - {series: 'berth_leader{job="berth", instance="a"}', values: 1x9 0x9}
      - {series: 'berth_leader{job="berth", instance="b"}', values: 0x19}
    alert_rule_test:
      - {alertname: BerthNoLeader, eval_time: 9m}
      - alertname: BerthNoLeader
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'No replica runs the background jobs.'}

  - name: BerthServerErrors
    interval: 1m
    input_series:
      - {series: 'berth_requests_total{job="berth", instance="a", status="409"}', values: 0+90x40}
      - {series: 'berth_requests_total{job="berth", instance="a", status="503"}', values: 0+1x19 20+10x20}
    alert_rule_test:
      - {alertname: BerthServerErrors, eval_time: 19m}
      - alertname: BerthServerErrors
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, job: berth, instance: a}
            exp_annotations: {summary: '10% of requests fail.'}

  - name: BerthSlowCommits
    interval: 1m
    input_series:
      - {series: 'berth_commit_duration_seconds_bucket{job="berth", instance="a", le="0.3"}', values: 0+100x19 2000+90x20}
      - {series: 'berth_commit_duration_seconds_bucket{job="berth", instance="a", le="1"}', values: 0+100x40}
      - {series: 'berth_commit_duration_seconds_bucket{job="berth", instance="a", le="+Inf"}', values: 0+100x40}
    alert_rule_test:
      - {alertname: BerthSlowCommits, eval_time: 19m}
      - alertname: BerthSlowCommits
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, instance: a}
            exp_annotations: {summary: 'More than 1% of commits take over 0.3 s.'}

  - name: BerthWriteBacklog
    interval: 1m
    input_series:
      - {series: 'berth_write_queue_depth{job="berth", instance="a"}', values: 100x9 5000x9}
    alert_rule_test:
      - {alertname: BerthWriteBacklog, eval_time: 9m}
      - alertname: BerthWriteBacklog
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, instance: a}
            exp_annotations: {summary: '5000 writes are waiting.'}

  - name: BerthRefusals
    interval: 1m
    input_series:
      - {series: 'berth_placements_total{job="berth", instance="a"}', values: 0+30x70}
      - {series: 'berth_refusals_total{job="berth", instance="a"}', values: 0+1x29 30+10x40}
    alert_rule_test:
      - {alertname: BerthRefusals, eval_time: 29m}
      - alertname: BerthRefusals
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: '25% of placements find no node.'}

  - name: BerthFleetFull
    interval: 1m
    input_series:
      - {series: 'berth_fill_ratio{job="berth", instance="a", resource="VCPU"}', values: 0.95x40}
      - {series: 'berth_fill_ratio{job="berth", instance="a", resource="MEMORY_MB"}', values: 0.85x40}
    alert_rule_test:
      - {alertname: BerthFleetFull, eval_time: 29m}
      - alertname: BerthFleetFull
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, resource: VCPU}
            exp_annotations: {summary: '95% of VCPU is claimed.'}

  - name: BerthQoeBreaches
    interval: 1m
    input_series:
      - {series: 'berth_qoe_breaches{job="berth", instance="a"}', values: 0x19 3x20}
    alert_rule_test:
      - {alertname: BerthQoeBreaches, eval_time: 19m}
      - alertname: BerthQoeBreaches
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'Workloads that miss their QoE objective: 3.'}

  - name: BerthModelDrifted
    interval: 1m
    input_series:
      - {series: 'berth_qoe_model_drifted{job="berth", instance="a", class="video"}', values: 1x40}
      - {series: 'berth_qoe_model_drifted{job="berth", instance="a", class="web"}', values: 0x40}
    alert_rule_test:
      - {alertname: BerthModelDrifted, eval_time: 29m}
      - alertname: BerthModelDrifted
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, class: video}
            exp_annotations: {summary: 'The QoE model of video is set aside.'}

  - name: BerthTelemetryDropped
    interval: 1m
    input_series:
      - {series: 'berth_telemetry_dropped_total{job="berth", instance="a"}', values: 7x19 7+5x20}
    alert_rule_test:
      - {alertname: BerthTelemetryDropped, eval_time: 19m}
      - alertname: BerthTelemetryDropped
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, instance: a}
            exp_annotations: {summary: 'There is no memory for new series of samples.'}

  - name: BerthKubernetesUnwatched
    interval: 1m
    input_series:
      - {series: 'berth_kubernetes_watching{job="berth", instance="a", kind="pods"}', values: 1x9 0x9}
      - {series: 'berth_kubernetes_watching{job="berth", instance="b", kind="pods"}', values: 0x19}
    alert_rule_test:
      - {alertname: BerthKubernetesUnwatched, eval_time: 9m}
      - alertname: BerthKubernetesUnwatched
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, kind: pods}
            exp_annotations: {summary: 'No replica follows the pods of the cluster.'}

  - name: BerthPrometheusUnread
    interval: 1m
    input_series:
      - {series: 'berth_prometheus_up{job="berth", instance="a"}', values: 1x19 0x19}
      - {series: 'berth_prometheus_up{job="berth", instance="b"}', values: 0x39}
    alert_rule_test:
      - {alertname: BerthPrometheusUnread, eval_time: 30m}
      - alertname: BerthPrometheusUnread
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'No replica can read demand from Prometheus.'}

  - name: BerthNodesShort
    interval: 1m
    input_series:
      - {series: 'berth_nodes_short{job="berth", resource="memory"}', values: 0x9 2x60}
    alert_rule_test:
      - {alertname: BerthNodesShort, eval_time: 35m}
      - alertname: BerthNodesShort
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: berth, resource: memory, severity: warning}
            exp_annotations: {summary: 'Nodes that are short of memory: 2.'}

  - name: BerthNodesSilent and BerthWorkloadsSilent
    interval: 1m
    input_series:
      - {series: 'berth_silent{job="berth", kind="node"}', values: 0x9 2x80}
      - {series: 'berth_silent{job="berth", kind="workload"}', values: 3x39 40x50}
      - {series: 'berth_workloads{job="berth"}', values: 100x90}
    alert_rule_test:
      - {alertname: BerthNodesSilent, eval_time: 35m}
      - {alertname: BerthWorkloadsSilent, eval_time: 60m}
      - alertname: BerthNodesSilent
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'Nodes that have had no sample for an hour: 2.'}
      - alertname: BerthWorkloadsSilent
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'Running workloads that have had no sample for an hour: 40.'}

  - name: BerthReloadFailed
    interval: 1m
    input_series:
      - {series: 'berth_config_reloads_total{job="berth", instance="a", result="failed"}', values: _x20 1x30}
      - {series: 'berth_config_reloads_total{job="berth", instance="a", result="ok"}', values: 1+1x50}
    alert_rule_test:
      - {alertname: BerthReloadFailed, eval_time: 19m}
      - alertname: BerthReloadFailed
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, instance: a, result: failed}
            exp_annotations: {summary: 'A new configuration was refused.'}
      - {alertname: BerthReloadFailed, eval_time: 40m}

  - name: BerthReloadFailed, a second time
    interval: 1m
    input_series:
      - {series: 'berth_config_reloads_total{job="berth", instance="a", result="failed"}', values: 1x29 2x9}
    alert_rule_test:
      - {alertname: BerthReloadFailed, eval_time: 29m}
      - alertname: BerthReloadFailed
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, instance: a, result: failed}
            exp_annotations: {summary: 'A new configuration was refused.'}

  - name: BerthFileLimit
    interval: 1m
    input_series:
      - {series: 'berth_process_open_fds{job="berth", instance="a"}', values: 700x9 900x9}
      - {series: 'berth_process_max_fds{job="berth", instance="a"}', values: 1000x19}
    alert_rule_test:
      - {alertname: BerthFileLimit, eval_time: 9m}
      - alertname: BerthFileLimit
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, instance: a}
            exp_annotations: {summary: '90% of the limit on open files is in use.'}

  - name: BerthFailoverLost
    interval: 1m
    input_series:
      - {series: 'berth_failover_uncovered_domains{job="berth", scope="rack"}', values: 0x19 2x19}
    alert_rule_test:
      - {alertname: BerthFailoverLost, eval_time: 19m}
      - alertname: BerthFailoverLost
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, scope: rack}
            exp_annotations: {summary: 'The fleet cannot absorb the failure of every rack.'}

  - name: BerthRunningOut
    interval: 1m
    input_series:
      - {series: 'berth_capacity_left_seconds{job="berth", zone="a", resource="VCPU"}', values: 7776000x69 1036800x69}
    alert_rule_test:
      - {alertname: BerthRunningOut, eval_time: 69m}
      - alertname: BerthRunningOut
        eval_time: 132m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, zone: a, resource: VCPU}
            exp_annotations: {summary: 'VCPU runs out in 12 days.'}

  - name: BerthReservationShort
    interval: 1m
    input_series:
      - {series: 'berth_reserved_places{job="berth", state="short"}', values: 0x9 3x9}
    alert_rule_test:
      - {alertname: BerthReservationShort, eval_time: 9m}
      - alertname: BerthReservationShort
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'Reserved places that have no room: 3.'}

  - name: BerthCloudUnread
    interval: 1m
    input_series:
      - {series: 'berth_cloud_up{job="berth", source="nova"}', values: 1x9 0x9}
    alert_rule_test:
      - {alertname: BerthCloudUnread, eval_time: 12m}
      - alertname: BerthCloudUnread
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth, source: nova}
            exp_annotations: {summary: 'berth cannot keep up with [nova]; `berth cloud` says why.'}

  - name: BerthExecutorHalted
    interval: 1m
    input_series:
      - {series: 'berth_executor_halted{job="berth"}', values: 0x9 1x9}
    alert_rule_test:
      - {alertname: BerthExecutorHalted, eval_time: 9m}
      - alertname: BerthExecutorHalted
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, job: berth}
            exp_annotations: {summary: 'Moves kept failing, so the executor has thrown the stop switch.'}

  - name: BerthExecutorPaused
    interval: 1m
    input_series:
      - {series: 'berth_executor_paused{job="berth"}', values: 0x9 1x9}
    alert_rule_test:
      - {alertname: BerthExecutorPaused, eval_time: 12m}
      - alertname: BerthExecutorPaused
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'An approved plan waits for a stale mirror, sync or sample.'}

  - name: BerthMoveStuck
    interval: 1m
    input_series:
      - {series: 'berth_executor_longest_move_seconds{job="berth"}', values: 0+3600x9}
    alert_rule_test:
      - {alertname: BerthMoveStuck, eval_time: 4m}
      - alertname: BerthMoveStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: berth}
            exp_annotations: {summary: 'A migration has run for over four hours.'}
