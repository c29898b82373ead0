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
