# shellcheck shell=bash
# shellcheck disable=SC2016 # A switch's name must not be expanded.
# Where the cables end, from a site's map through Slurm to `status`, `watch` and `report`.

. tests/slurm/jobs.sh

NAME='leaf <b> (job 1) {$(id)} %41'
NAME_IN_REASON='leaf__b___job_1_____id____41'

post_of() {
	scontrol show node "$1" | sed -n 's/^ *Comment=//p'
}

has_told() {
	(($(grep -c . "$CLUSTER/told" 2>/dev/null) == $1))
}

test_two_leaves_of_one_name_fail_and_each_is_one_incident() {
	local ticket updates

	write_script /etc/slurm/notify <<<"cat >>$CLUSTER/told"
	cat >/etc/fabric-check/cables.csv <<-EOF
		node,port,switch,switch_id,switch_port,serial
		n1,mlx5_1,$NAME,0xa,11,MT01
		n2,mlx5_2,$NAME,0xa,12,
		n3,mlx5_3,$NAME,0xb,11,
		n4,mlx5_4,$NAME,0xb,12,
	EOF
	set_policy 'cables: /etc/fabric-check/cables.csv' 'drain: {budget: 3, by: watch}' 'notify: /etc/slurm/notify'
	start_cluster
	health_on "${NODES[@]}"

	# n4 drains itself, and has only its reason to tell with. n1 learns of the fault from a job.
	scontrol update NodeName=n4 Comment='rack 4'
	set_port down "${NODES[@]}"
	health_on n4
	assert_eq "$(node_reason n4)" \
		"fabric: port-down mlx5_4:1 is Down/Polling, want Active; cable to $NAME_IN_REASON (0xb) port 12 (health check)"
	updates=$(calls_of_type REQUEST_UPDATE_NODE)
	capture as_user srun -w n1 true
	wait_until no_job_is_completing
	health_on n1 n2 n3 n1 n2 n3
	assert_eq "$(calls_of_type REQUEST_UPDATE_NODE)" $((updates + 3)) 'the updates'

	capture "$PROGRAM" watch --once
	assert_contains "$output" "incident switch:0xa begins: 2 nodes, n[1-2]: 2 ports down, all on $NAME"
	assert_contains "$output" "incident switch:0xb begins: 2 nodes, n[3-4]: 2 ports down, all on $NAME"
	assert_eq "$(drained_nodes)" 'n1 n2 n4'
	assert_contains "$(node_reason n1)" "; cable to $NAME_IN_REASON (0xa) port 11 (job "
	wait_until has_told 2
	assert_contains "$(<"$CLUSTER/told")" "\"switch\":\"$NAME\",\"switch_id\":\"0xa\",\"port_count\":2,\"ports\":[{\"node\":\"n1\","

	capture as_user "$PROGRAM" status
	ticket=$(grep '^  n1 mlx5_1:1: ' <<<"$output")
	assert_matches "$ticket" 'PCI 0000:[0-9a-f:.]+, GUID 0x[0-9a-f]{16}'
	assert_contains "$ticket" "; switch $NAME (0xa) port 11; cable serial MT01"
	assert_contains "$output" "  n4 mlx5_4:1: switch $NAME_IN_REASON (0xb) port 12"
	assert_contains "$output" '  try on n1: mlxlink -d mlx5_1'
	capture as_user "$PROGRAM" status --json
	assert_contains "$output" '"switch_id":"0xa","switch_port":"11","serial":"MT01"}]'
	capture "$PROGRAM" report
	assert_contains "$output" "  switch  2 on $NAME (0xa), 1 on $NAME_IN_REASON"
	capture "$PROGRAM" report --metrics
	assert_contains "$output" "fabric_check_switch_down_ports{incident=\"switch:0xa\",switch=\"$NAME\"} 2"
	capture "$PROGRAM" report --html
	assert_contains "$output" '<h3>leaf &#60;b&#62; (job 1) {$(id)} %41 (0xa)</h3>'
	assert_lacks "$output" 'leaf <b>'

	set_port active n1 n2
	health_on n1 n2
	capture "$PROGRAM" watch --once
	assert_contains "$output" 'incident switch:0xa ends'
	assert_lacks "$output" 'switch:0xb'

	# After an upgrade n3 can't read what it remembers of its post, and a job's pass still clears that.
	scontrol update NodeName=n3 Comment="$(post_of n3 | sed 's/; cable to .* (health/ (health/; s/ port=.*}/}/')"
	capture "$PROGRAM" status
	assert_contains "$output" 'node:n3 '
	truncate -s 700 "$CLUSTER/n3/run/fabric-check/n3.post.written"
	set_port active n3
	run_step -w n3 true
	assert_eq "$(post_of n3)" ''
}

before_each() {
	configure_cluster
	rm -f /run/fabric-check/@watch.*
}
