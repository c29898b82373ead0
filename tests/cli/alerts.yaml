# For promtool test rules. cn1 fails in service, cn2 is drained, cn3 can't be judged and has slowed, cn4 is well,
# and cn5's records can't be read.
rule_files: [../../contrib/prometheus/alerts.yaml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - {series: fabric_check_budget_left_nodes, values: 1+0x12 0+0x300}
      - {series: fabric_check_slurm_up, values: 1+0x300}
      - {series: fabric_check_report_timestamp_seconds, values: 0+300x12 3600+0x300}
      - {series: 'fabric_check_drained_together_nodes{code="port-down"}', values: _x12 3+0x300}
      - {series: 'fabric_check_drain_timestamp_seconds{node="cn2",code="port-down"}', values: 0+0x300}
      - {series: 'fabric_check_verdict{node="cn1",verdict="fail"}', values: 0+0x12 1+0x300}
      - {series: 'fabric_check_verdict{node="cn2",verdict="fail"}', values: 1+0x300}
      - {series: 'fabric_check_verdict{node="cn3",verdict="unknown"}', values: 0+0x12 1+0x300}
      - {series: 'fabric_check_verdict{node="cn4",verdict="fail"}', values: 0+0x300}
      - {series: 'fabric_check_bandwidth_bytes_per_second{node="cn3"}', values: 100+0x12 60+0x300}
      - {series: 'fabric_check_bandwidth_bytes_per_second{node="cn4"}', values: 100+0x12 90+0x300}
      - {series: 'fabric_check_records_up{node="cn4"}', values: 1+0x300}
      - {series: 'fabric_check_records_up{node="cn5"}', values: 1+0x12 0+0x300}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 55m, exp_samples: []}
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 24h30m
        exp_samples:
          - {labels: '{alertname="FabricDrainBudgetSpent"}', value: 1}
          - {labels: '{alertname="FabricNodesDrainedTogether"}', value: 1}
          - {labels: '{alertname="FabricNodeDrainedForADay",node="cn2"}', value: 1}
          - {labels: '{alertname="FabricNodeFailingInService",node="cn1"}', value: 1}
          - {labels: '{alertname="FabricVerdictUnknown",node="cn3"}', value: 1}
          - {labels: '{alertname="FabricRecordsUnreadable",node="cn5"}', value: 1}
          - {labels: '{alertname="FabricBandwidthDropped",node="cn3"}', value: 1}
          - {labels: '{alertname="FabricReportStale"}', value: 1}

  # cn1 is idle and silent, cn2 runs a long job, cn3 is switched off, cn4's group is off, cn5's timer has stopped.
  - interval: 5m
    input_series:
      - {series: 'fabric_check_last_run_timestamp_seconds{node="cn1"}', values: 0+0x30}
      - {series: 'fabric_check_last_run_timestamp_seconds{node="cn2"}', values: 0+0x30}
      - {series: 'fabric_check_last_run_timestamp_seconds{node="cn3"}', values: 0+0x30}
      - {series: 'fabric_check_last_run_timestamp_seconds{node="cn4"}', values: 0+0x30}
      - {series: 'fabric_check_running_jobs{node="cn1"}', values: 0+0x30}
      - {series: 'fabric_check_running_jobs{node="cn2"}', values: 1+0x30}
      - {series: 'fabric_check_off_switch{node="cn3"}', values: 1+0x30}
      - {series: 'fabric_check_mode{node="cn3",mode="off"}', values: 1+0x30}
      - {series: 'fabric_check_mode{node="cn4",mode="off"}', values: 1+0x30}
      - {series: 'fabric_check_verdict{node="cn4",verdict="unknown"}', values: 1+0x30}
      - {series: 'fabric_check_metrics_timestamp_seconds{node="cn2"}', values: 0+300x30}
      - {series: 'fabric_check_metrics_timestamp_seconds{node="cn5"}', values: 0+0x30}
      - {series: 'fabric_check_policy_info{node="cn1",hash="a"}', values: 1+0x30}
      - {series: 'fabric_check_policy_info{node="cn2",hash="b"}', values: 1+0x30}
      - {series: 'fabric_check_group_budget_left_nodes{group="gpu"}', values: 0+0x30}
      - {series: fabric_check_waiting_jobs, values: 3+0x30}
      - {series: fabric_check_unanswered_posts, values: 1+0x30}
    promql_expr_test:
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="FabricNodeStoppedChecking",node="cn1"}', value: 1}
          - {labels: '{alertname="FabricNodeStoppedChecking",node="cn5"}', value: 1}
          - {labels: '{alertname="FabricSwitchedOff",node="cn3"}', value: 1}
          - {labels: '{alertname="FabricPoliciesDiffer"}', value: 1}
          - {labels: '{alertname="FabricDrainBudgetSpent"}', value: 1}
          - {labels: '{alertname="FabricJobsWaiting"}', value: 1}
          - {labels: '{alertname="FabricWatchSilent"}', value: 1}

  # A switch takes ten nodes with it. That is one alert, with or without an incident, and cn11's still shows.
  - interval: 5m
    input_series:
      - {series: 'fabric_check_verdict{node="cn1",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn2",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn3",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn4",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn5",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn6",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn7",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn8",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn9",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_verdict{node="cn10",verdict="fail"}', values: 1+0x12}
      - {series: 'fabric_check_records_up{node="cn11"}', values: 0+0x12}
      - {series: 'fabric_check_drained_together_nodes{code="port-down"}', values: 3+0x6 0+0x5}
      - {series: 'fabric_check_incident_nodes{cause="switch"}', values: 13+0x6 0+0x5}
      - {series: 'fabric_check_incident_nodes{cause="node"}', values: 1+0x12}
    promql_expr_test:
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="FabricIncident"}', value: 1}
          - {labels: '{alertname="FabricRecordsUnreadable",node="cn11"}', value: 1}
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="FabricManyNodes"}', value: 1}
          - {labels: '{alertname="FabricRecordsUnreadable",node="cn11"}', value: 1}

  # Slurm is upgraded on three nodes for an hour, and then on one whose Comment is the site's.
  - interval: 5m
    input_series:
      - {series: fabric_check_unchecked_nodes, values: 0+0x5 3+0x11 0+0x18}
      - {series: 'fabric_check_unchecked{node="cn1"}', values: 0+0x5 1+0x11 0+0x18}
      - {series: 'fabric_check_unchecked{node="cn4"}', values: 0+0x23 1+0x12}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
      - {expr: ALERTS, eval_time: 1h50m, exp_samples: []}
    alert_rule_test:
      - alertname: FabricJobsUnchecked
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Nothing is checked on 3 nodes, whose plugin or program does not load
              description: &advice fabric-check status lists them. After an upgrade of Slurm, rebuild fabric-check and restart slurmd.
      - alertname: FabricJobsUnchecked
        eval_time: 2h30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Nothing is checked on 1 nodes, whose plugin or program does not load
              description: *advice
