# For `fabric-check metrics` on each node, and `fabric-check report --metrics` on one host. See docs/reports.md.
groups:
  - name: fabric-check
    rules:
      - alert: FabricDrainBudgetSpent
        expr: fabric_check_budget_left_nodes == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The drain budget is spent, so the next bad node stays in service
          description: Run fabric-check report, then repair nodes or raise drain.budget.

      - alert: FabricNodesDrainedTogether
        expr: fabric_check_drained_together_nodes > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes were drained for {{ $labels.code }} within ten minutes"
          description: Look for what they share, such as a switch. fabric-check report lists them.

      - alert: FabricNodeDrainedForADay
        expr: time() - fabric_check_drain_timestamp_seconds > 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has been drained for {{ $labels.code }} for over a day"
          description: fabric-check report gives the remedy.

      - alert: FabricNodeFailingInService
        expr: fabric_check_verdict{verdict="fail"} == 1 unless on (node) fabric_check_drain_timestamp_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} fails its check, and fabric-check has not drained it"
          description: The budget may be spent, the mode may not be enforce, or it is out for another reason.

      - alert: FabricVerdictUnknown
        expr: fabric_check_verdict{verdict="unknown"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Jobs on {{ $labels.node }} run unchecked"
          description: Run fabric-check check on the node.

      - alert: FabricRecordsUnreadable
        expr: fabric_check_records_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The records of {{ $labels.node }} can't be read, so no other alert can fire for it"
          description: Run fabric-check metrics on the node, which names the cause.

      - alert: FabricBandwidthDropped
        expr: fabric_check_bandwidth_bytes_per_second < 0.7 * max_over_time(fabric_check_bandwidth_bytes_per_second[7d])
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.port }} is 30% below its best of the week"
          description: fabric-check history on the node shows since when, and what changed then.

      - alert: FabricReportStale
        expr: time() - fabric_check_report_timestamp_seconds > 900 or fabric_check_slurm_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The metrics of drains and budget are out of date
          description: See that fabric-check report --metrics runs, and that it reaches the controller.
