# shellcheck shell=bash
# A link that goes bad under a job.

. tests/slurm/jobs.sh

# start_job SBATCH_OPTION...: sets $job, which runs until finish_job.
start_job() {
	rm -f started finish
	job=$(submit 'touch started; until [[ -e finish ]]; do sleep 0.1; done' "$@")
	wait_until test -e started
}

finish_job() {
	touch finish
	wait_for_job "$job" COMPLETED
	assert_matches "$(scontrol -o show job "$job")" ' Restarts=0 .* ExitCode=0:0 ' 'the job'
	assert_eq "$(<"$job.out")" '' "the job's output"
	assert_eq "$(files_of_job "$job")" '' 'what is left under /run'
}

test_a_flap_or_a_dead_link_drains_but_two_drops_only_warn() {
	set_drops 40 "${NODES[@]}"
	start_cluster
	start_job -N4
	set_drops 43 n1
	set_port down n2
	set_drops 42 n3
	finish_job

	assert_eq "$(drained_nodes)" 'n1 n2'
	assert_eq "$(node_reason n1)" "fabric: link-flap mlx5_1:1 went down 3 times during the job (job $job)"
	assert_eq "$(node_reason n2)" "$(port_down_reason n2 "$job")"
	assert_matches "$(records_of n1 epilog)" \
		"\"fail\",\"job\":$job,.*\"drained\":true.*\"link-flap\".*\"growth\":\{\"link_downed\":3\}"
	assert_matches "$(records_of n2 epilog)" "\"fail\",\"job\":$job,.*\"drained\":true.*\"port-down\""
	assert_matches "$(records_of n3 epilog)" "\"warn\",\"job\":$job,.*\"growth\":\{\"link_downed\":2\}"
	assert_contains "$(records_of n4 epilog)" "\"pass\",\"job\":$job,"
	assert_eq "$(logged_by n1)" \
		"job $job: n1: link-flap: mlx5_1:1 went down 3 times during the job; the node is drained"
	assert_eq "$(logged_by n3)" "job $job: n3: link-flap: mlx5_3:1 went down 2 times during the job"
	assert_eq "$(logged_by n4)" ''

	# This job never starts, so its epilog has nothing to add to what its prolog said.
	set_port down n4
	job=$(submit true -N2)
	wait_until job_waits_after "$job" 1
	assert_matches "$(records_of n4 prolog)" "\"fail\",\"job\":$job,.*\"job_stopped\":true"
	assert_lacks "$(records_of n4 epilog)" "\"job\":$job,"
	assert_eq "$(logged_by n4 | wc -l)" 1 "the number of lines in n4's log"
}

test_the_script_drains_within_the_budget_though_no_record_can_be_written() {
	local name

	for name in prolog epilog; do
		write_script "/etc/slurm/$name" <<<"exec /usr/local/libexec/fabric-check/$name --sysroot /srv/sysroot"
	done
	set_slurm Prolog=/etc/slurm/prolog Epilog=/etc/slurm/epilog
	: >/etc/slurm/plugstack.conf
	set_policy 'drain: {budget: 2}'
	set_drops 0 "${NODES[@]}"
	mkdir "$RECORDS"/n{1,2,3}.{events,failures,news,routine}.jsonl
	start_cluster
	start_job -N4
	set_drops 5 "${NODES[@]}"
	finish_job

	assert_eq "$(drained_count)" 2 'the number of drained nodes'
	assert_matches "$(node_reason "$(drained_nodes | cut -d' ' -f1)")" "^fabric: link-flap .* \(job $job\)$"
	assert_matches "$(records_of n4 epilog)" "\"fail\",\"job\":$job,.*\"growth\":\{\"link_downed\":5\}"
}

test_an_expedited_job_that_died_of_its_link_starts_again_elsewhere() {
	needs_slurm 25.11
	set_slurm SlurmctldParameters=enable_expedited_requeue
	start_cluster
	job=$(submit "$RECORD_START; until [[ -e finish ]]; do sleep 0.1; done; [[ \$SLURMD_NODENAME != n1 ]]" --requeue=expedite)
	wait_until test -e starts
	set_port down n1
	touch finish
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n1 n2'
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 "$job")"
}

test_an_epilog_that_fails_on_purpose_leaves_our_reason() {
	mv "$PROGRAM" "$PROGRAM.real"
	write_script "$PROGRAM" <<<"$PROGRAM.real \"\$@\"; [[ \$1 != epilog ]] || exit 75"
	start_cluster
	start_job
	set_port down n1
	finish_job
	wait_until grep -q 'epilog failed' "$CLUSTER/n1.log"
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 "$job")"
}
