# shellcheck shell=bash
# The Prolog= and Epilog= entry points. They are for PrologFlags=RunInJob, which
# turns the plugin's own prolog off, and run under it where Slurm has it. The plugin
# is given a program that does nothing, so only the scripts can make a test pass.

. tests/slurm/jobs.sh

start_cluster_with_scripts() {
	local name

	for name in prolog epilog; do
		write_script "/etc/slurm/$name" <<-EOF
			exec /usr/local/libexec/fabric-check/$name --policy $POLICY --sysroot /srv/sysroot
		EOF
	done
	set_slurm Prolog=/etc/slurm/prolog Epilog=/etc/slurm/epilog
	if slurm_is_at_least 24.05; then
		set_slurm PrologFlags=Alloc,DeferBatch,RunInJob
	fi
	sed -i 's|program=[^ ]*|program=/usr/bin/true|' /etc/slurm/plugstack.conf
	start_cluster
}

test_a_pass_exports_settings_and_the_epilog_cleans_up() {
	start_cluster_with_scripts
	run_batch "srun sh -c '$(show FABRIC_CHECK_VERDICT UCX_NET_DEVICES)'" -N2
	assert_eq "$(shown)" 'n1: pass mlx5_1:1; n2: pass mlx5_2:1'
	assert_no_line
	assert_eq "$(files_of_job "$job")" '' 'what is left under /run'
}

test_a_failure_drains_and_requeues() {
	set_port down n2
	start_cluster_with_scripts
	run_batch "$RECORD_START" -N2
	assert_eq "$(starts)" 'n[1,3]'
	assert_eq "$(job_field "$job" RestartCnt)" 1 'the restart count'
	assert_eq "$(drained_nodes)" n2
	assert_eq "$(node_reason n2)" "$(port_down_reason n2 "$job")"
}

test_srun_is_told_why() {
	needs_srun_to_be_cancelled
	set_port down n1
	start_cluster_with_scripts
	capture as_user srun sh -c "$RECORD_START"
	assert_contains "$(our_lines)" 'n1: port-down'
	wait_for_job 101 CANCELLED
	assert_eq "$(starts)" ''
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 101)"
}

test_the_budget_holds() {
	set_policy 'drain: {budget: 2}'
	set_port down "${NODES[@]}"
	hold_checks
	start_cluster_with_scripts
	job=$(submit "$RECORD_START" -N4)
	wait_until checks_held 4
	release_checks
	wait_until job_waits_after "$job" 1
	assert_eq "$(drained_count)" 2 'the number of drained nodes'
	assert_eq "$(starts)" ''
}

test_the_option_reaches_the_script() {
	set_policy 'checks: {allow: [quick, off], deadline: {quick: 30s}}'
	set_port down n1
	start_cluster_with_scripts
	run_step --fabric-check=off sh -c "$(show FABRIC_CHECK_LEVEL)"
	assert_eq "$output" 'n1: off'
	run_batch "$(show FABRIC_CHECK_LEVEL)" -w n1 --export=NONE --fabric-check=off
	assert_eq "$output" 'n1: off'
	assert_eq "$(drained_nodes)" ''
}

test_a_broken_policy_does_not_fail_the_prolog() {
	rm "$POLICY"
	start_cluster_with_scripts
	run_batch "$(show FABRIC_CHECK_VERDICT)"
	assert_eq "$(shown)" 'n1: unknown'
	assert_one_line policy
	assert_eq "$(drained_nodes)" ''
}

test_a_missing_program_does_not_fail_the_prolog() {
	rm "$PROGRAM"
	start_cluster_with_scripts
	run_batch "$(show FABRIC_CHECK_VERDICT)"
	assert_eq "$(shown)" 'n1: unknown'
	assert_one_line
	assert_eq "$(drained_nodes)" ''
}
