# shellcheck shell=bash
# What a task finds in its environment, on each node.

. tests/slurm/jobs.sh

DEVICES=$(show UCX_NET_DEVICES)

test_each_node_gets_its_own_devices() {
	fake_device "$CLUSTER/n2/sysroot" mlx5_10
	start_cluster
	run_step -N3 sh -c "$DEVICES"
	assert_eq "$(shown)" 'n1: mlx5_1:1; n2: mlx5_2:1,mlx5_10:1; n3: mlx5_3:1'
	run_step -w 'n[3-4]' --export=NONE /bin/sh -c "$DEVICES"
	assert_eq "$(shown)" 'n3: mlx5_3:1; n4: mlx5_4:1'
}

test_a_spare_port_that_is_down_is_left_out() {
	set_policy 'groups: [{name: all, ports: [{match: {driver: mlx5_core}, count: 1}]}]'
	fake_device "$CLUSTER/n1/sysroot" mlx5_7
	set_port down n1
	start_cluster
	run_step sh -c "$DEVICES"
	assert_eq "$output" 'n1: mlx5_7:1'
}

test_the_policys_values_are_exported() {
	set_policy 'groups:' \
		'  - name: all' \
		'    ports: [{match: {driver: mlx5_core}}]' \
		'    ucx: {tls: [rc, sm, self]}' \
		'    env: {UCX_IB_TRAFFIC_CLASS: "106", SITE_NOTE: "two words=1", UCX_NET_DEVICES: null}'
	start_cluster
	run_batch "$(show UCX_TLS UCX_IB_TRAFFIC_CLASS SITE_NOTE UCX_NET_DEVICES)"
	assert_eq "$output" 'n1: rc,sm,self 106 two words=1 unset'
}

test_the_batch_hosts_values_are_replaced_or_removed() {
	set_policy 'groups:' \
		'  - {name: a, nodes: n1, ports: [{match: {driver: mlx5_core}, mtu: 4096}], env: {SITE: a}}' \
		'  - {name: b, nodes: n2, ports: [{match: {driver: mlx5_core}, mtu: 4096}]}'
	start_cluster
	run_batch "srun sh -c '$(show UCX_NET_DEVICES SITE FABRIC_CHECK_VERDICT)'" -N2
	assert_eq "$(shown)" 'n1: mlx5_1:1 a pass; n2: mlx5_2:1 unset pass'
}

test_inherited_values_are_removed_where_there_is_no_result() {
	before_each_check <<-'EOF'
		[[ $SLURMD_NODENAME != n2 ]] || exit 1
	EOF
	start_cluster
	run_batch "srun sh -c '$(show UCX_NET_DEVICES FABRIC_CHECK_VERDICT)'" -N2
	assert_eq "$(shown)" 'n1: mlx5_1:1 pass; n2: unset unknown'
}

test_a_job_submitted_from_a_job_gets_its_own_values() {
	start_cluster
	run_batch "sbatch -w n3 --output=inner --wrap='$DEVICES'"
	wait_for_job $((job + 1)) COMPLETED
	assert_eq "$(<inner)" 'n3: mlx5_3:1'
}

test_the_users_own_value_stays() {
	start_cluster
	output=$(as_user UCX_NET_DEVICES=all srun -N2 sh -c "$DEVICES")
	assert_eq "$(shown)" 'n1: all; n2: all'
	run_batch "export UCX_NET_DEVICES=all; srun sh -c '$DEVICES'" -N2
	assert_eq "$(shown)" 'n1: all; n2: all' 'set over ours in the script, the value'
}

test_the_user_cannot_preset_the_verdict() {
	start_cluster
	output=$(as_user FABRIC_CHECK_VERDICT=fail FABRIC_CHECK_LEVEL=full \
		srun sh -c "$(show FABRIC_CHECK_LEVEL FABRIC_CHECK_VERDICT)")
	assert_eq "$output" 'n1: quick pass'
}

test_the_result_file_lasts_as_long_as_the_job() {
	start_cluster
	job=$(submit "srun true; $RECORD_START; until [ -e finish ]; do sleep 0.3; done" -N2)
	wait_until test -s starts
	assert_contains "$(files_of_job "$job")" "fabric-check/n1.$job.result"
	assert_contains "$(files_of_job "$job")" "fabric-check/n2.$job.result"
	touch finish
	wait_for_job "$job" COMPLETED
	assert_eq "$(files_of_job "$job")" '' 'what is left under /run'
}

test_the_last_good_policys_values_serve_for_a_mistyped_one() {
	set_policy 'groups: [{name: all, ports: [{match: {driver: mlx5_core}}], env: {UCX_IB_TRAFFIC_CLASS: "106"}}]'
	start_cluster
	run_step -w n1 true
	wait_until test -s /var/lib/fabric-check/n1.last-good.yaml
	set_policy 'drain: {budgte: 4}'
	run_batch "$(show UCX_IB_TRAFFIC_CLASS UCX_NET_DEVICES)" -w n1
	assert_eq "$output" 'n1: 106 mlx5_1:1'
}
