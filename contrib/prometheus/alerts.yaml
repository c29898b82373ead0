# For `fabric-check metrics` on each node, and `fabric-check report --metrics` on one host. See docs/reports.md.
# A trouble that ten nodes share raises FabricManyNodes, in place of an alert for each.
groups:
  - name: fabric-check
    rules:
      - record: node:fabric_check_trouble
        expr: fabric_check_verdict{verdict="fail"} == 1 unless on (node) fabric_check_drain_timestamp_seconds
        labels: {trouble: failing-in-service}
      - record: node:fabric_check_trouble
        expr: fabric_check_verdict{verdict="unknown"} == 1 unless on (node) fabric_check_mode{mode="off"} == 1
        labels: {trouble: verdict-unknown}
      - record: node:fabric_check_trouble
        expr: fabric_check_off_switch == 1
        labels: {trouble: switched-off}
      # A node that runs a long job has nothing to check.
      - record: node:fabric_check_trouble
        expr: >
          (time() - fabric_check_last_run_timestamp_seconds > 3600
            unless on (node) fabric_check_running_jobs > 0
            unless on (node) fabric_check_mode{mode="off"} == 1)
          or time() - fabric_check_metrics_timestamp_seconds > 3600
        labels: {trouble: stopped-checking}
      - record: node:fabric_check_trouble
        expr: fabric_check_records_up == 0
        labels: {trouble: records-unreadable}
      - record: node:fabric_check_trouble
        expr: time() - fabric_check_drain_timestamp_seconds > 86400
        labels: {trouble: drained-for-a-day}
      - record: node:fabric_check_trouble
        expr: fabric_check_bandwidth_bytes_per_second < 0.7 * max_over_time(fabric_check_bandwidth_bytes_per_second[7d])
        labels: {trouble: bandwidth-dropped}
      - record: trouble:fabric_check_many_nodes
        expr: count by (trouble) (count by (trouble, node) (node:fabric_check_trouble)) >= 10
      - record: node:fabric_check_own_trouble
        expr: node:fabric_check_trouble unless on (trouble) trouble:fabric_check_many_nodes

      - alert: FabricManyNodes
        expr: >
          trouble:fabric_check_many_nodes
          unless (trouble:fabric_check_many_nodes{trouble="failing-in-service"}
            and on () fabric_check_incident_nodes{cause!="node"} > 0)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes: {{ $labels.trouble }}"
          description: Look for one cause with fabric-check status. The query node:fabric_check_trouble lists them.

      - alert: FabricIncident
        expr: fabric_check_incident_nodes{cause!="node"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes fail, with the likely cause {{ $labels.cause }}"
          description: Run fabric-check status.

      # A node whose Comment is the site's can say so only in its own metrics.
      - alert: FabricJobsUnchecked
        expr: max(label_replace(sum(fabric_check_unchecked), "from", "nodes", "", "") or fabric_check_unchecked_nodes) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Nothing is checked on {{ $value }} nodes, whose plugin or program does not load"
          description: fabric-check status lists them. After an upgrade of Slurm, rebuild fabric-check and restart slurmd.

      - alert: FabricDrainBudgetSpent
        expr: fabric_check_budget_left_nodes == 0 or fabric_check_group_budget_left_nodes == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The drain budget is spent, so the next bad node stays in service
          description: Run fabric-check report, then repair nodes or raise drain.budget.

      - alert: FabricNodesDrainedTogether
        expr: fabric_check_drained_together_nodes > 0 unless on () fabric_check_incident_nodes{cause!="node"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes were drained for {{ $labels.code }} within ten minutes"
          description: Look for what they share, such as a switch. fabric-check report lists them.

      - alert: FabricJobsWaiting
        expr: fabric_check_waiting_jobs > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs wait for nodes that have a link"
          description: Run fabric-check status.

      - alert: FabricWatchSilent
        expr: fabric_check_unanswered_posts > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Failing nodes have asked fabric-check watch for a drain, and it does not answer
          description: Run systemctl status fabric-check-watch beside slurmctld.

      - alert: FabricPoliciesDiffer
        expr: count(count by (hash) (fabric_check_policy_info)) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The nodes have {{ $value }} different policies"
          description: The query fabric_check_policy_info shows which node has which.

      - alert: FabricNodeDrainedForADay
        expr: node:fabric_check_own_trouble{trouble="drained-for-a-day"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has been drained for {{ $labels.code }} for over a day"
          description: fabric-check report gives the remedy.

      - alert: FabricNodeFailingInService
        expr: node:fabric_check_own_trouble{trouble="failing-in-service"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} fails its check, and fabric-check has not drained it"
          description: The budget may be spent, the mode may not be enforce, or it is out for another reason.

      - alert: FabricVerdictUnknown
        expr: node:fabric_check_own_trouble{trouble="verdict-unknown"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Jobs on {{ $labels.node }} run unchecked"
          description: Run fabric-check check on the node.

      - alert: FabricSwitchedOff
        expr: node:fabric_check_own_trouble{trouble="switched-off"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The off switch is set on {{ $labels.node }}"
          description: Remove /etc/fabric-check.off there once the work is done.

      - alert: FabricNodeStoppedChecking
        expr: node:fabric_check_own_trouble{trouble="stopped-checking"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has not been checked for an hour, or its metrics are that old"
          description: Run fabric-check doctor and systemctl status fabric-check-metrics on the node.

      - alert: FabricRecordsUnreadable
        expr: node:fabric_check_own_trouble{trouble="records-unreadable"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The records of {{ $labels.node }} can't be read, so its verdict is not known"
          description: Run fabric-check metrics on the node, which names the cause.

      - alert: FabricBandwidthDropped
        expr: node:fabric_check_own_trouble{trouble="bandwidth-dropped"}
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
          description: See that fabric-check report --metrics runs, and that it reaches the controller. After an upgrade of Slurm, rebuild fabric-check.
