# shellcheck shell=bash disable=SC2154 # capture sets $status
# `health` and `resume`: which nodes come back, and when.
# It waits on timers, so it starts first.

. tests/slurm/rendezvous.sh

set_resume() {
	set_policy "drain: {budget: 4, resume: $1}"
}

# assert_says NODE COMMAND STATUS PART DRAINED_NODES
assert_says() {
	on_node "$1" "$2"
	assert_contains "$output" "$4" "what $2 said"
	assert_eq "$status" "$3" "the status of $2"
	assert_eq "$(drained_nodes)" "$5" "after '$output', the drained nodes"
}

# drain_and_mend NODE: leaves it healthy, with a drain of ours.
drain_and_mend() {
	set_port down "$1"
	on_node "$1" health
	assert_contains "$output" '; it is drained'
	set_port active "$1"
}

drained_nodes_are() {
	[[ $(drained_nodes) == "$1" ]]
}

test_slurms_health_check_drains_an_idle_node_and_resumes_it() {
	write_script /etc/slurm/health <<<'exec /usr/local/libexec/fabric-check/health --sysroot /srv/sysroot'
	# At 1, the controller never gets to the ping that a resumed node waits for.
	set_slurm HealthCheckProgram=/etc/slurm/health HealthCheckInterval=2
	set_resume '{passes: 2, hold: 1s}'
	start_cluster
	set_port down n2
	wait_until drained_nodes_are n2
	assert_eq "$(node_reason n2)" 'fabric: port-down mlx5_2:1 is Down/Polling, want Active (health check)'
	# Until then, the check that drained it may still be running.
	wait_until grep -qs '"drained":true' "$RECORDS/n2.events.jsonl"
	set_port active n2
	wait_until drained_nodes_are ''
	WAIT_INTERVAL=0.2 wait_until all_nodes_idle
	run_step -w n2 sh -c "$(show FABRIC_CHECK_VERDICT)"
	assert_eq "$output" 'n2: pass'
	wait_until grep -q '"resumed":true' "$RECORDS/n2.events.jsonl"
}

test_a_node_returns_by_the_rule_until_it_keeps_coming_back() {
	set_resume '{passes: 2, hold: 0s}'
	start_cluster
	drain_and_mend n1
	assert_says n1 health 0 'has passed 1 of 2 times' n1
	set_port down n1
	assert_says n1 health 0 'it stays drained' n1
	assert_eq "$(grep -c . <<<"$output")" 2 'the number of lines, one logged and one printed'
	assert_says n1 resume 2 'it stays drained' n1
	set_port active n1
	assert_says n1 health 0 'has passed 1 of 2 times' n1

	set_resume '{passes: 2, hold: 1h}'
	assert_says n1 health 0 'of 3600 s' n1
	set_resume never
	assert_says n1 health 0 'resume: never' n1
	set_policy 'mode: observe' 'drain: {resume: {passes: 1, hold: 0s}}'
	assert_says n1 health 0 'only mode: enforce' n1
	echo 'version: [' >"$POLICY"
	assert_says n1 resume 3 'it stays drained' n1
	assert_eq "$(grep -c . <<<"$output")" 2 'the number of lines, one logged and one printed'

	set_resume '{passes: 1, hold: 0s}'
	chmod 777 "$RECORDS"
	assert_says n1 health 0 "while its records can't be written" n1
	chmod 755 "$RECORDS"
	assert_says n1 health 0 'is resumed' ''

	drain_and_mend n1
	assert_says n1 health 0 'is resumed' ''
	drain_and_mend n1
	assert_says n1 health 0 'was resumed 2 times' n1
	assert_says n1 resume 0 'is resumed' ''
	drain_and_mend n1
	assert_says n1 health 0 'is resumed' ''
}

# add_pairs_record NODE SECONDS_FROM_NOW true|false: fake trees have no device that could pass a transfer.
add_pairs_record() {
	printf '{"format":1,"time":%d,"node":"%s","event":"pairs","verdict":"pass","proved":%s}\n' \
		$((EPOCHSECONDS + $2)) "$1" "$3" >>"$RECORDS/$1.events.jsonl"
}

test_busy_nodes_admins_drains_and_unproved_nodes_are_left_alone() {
	local ours command

	set_resume '{passes: 1, hold: 0s}'
	start_cluster
	job=$(submit 'touch started; sleep 600' -w n4)
	wait_until test -e started
	set_port down n4
	assert_says n4 health 0 'as it runs a job' ''

	scontrol update NodeName=n1 State=DRAIN Reason='fabric: recabling leaf 7'
	drain_and_mend n2
	ours=$(node_reason n2)
	scontrol update NodeName=n2 State=DRAIN Reason="$ours, and keep it out"
	for command in 'health 0' 'resume 3'; do
		assert_says n1 "${command% *}" "${command#* }" 'not ours' 'n1 n2'
		assert_says n2 "${command% *}" "${command#* }" 'not ours' 'n1 n2'
	done
	assert_eq "$(node_reason n2)" "$ours, and keep it out"

	add_pairs_record n3 -60 true
	scontrol update NodeName=n3 State=DRAIN Reason='fabric: peer-bandwidth mlx5_3:1 is slow (job 7)'
	assert_says n3 health 0 'run fabric-check pairs' 'n1 n2 n3'
	add_pairs_record n3 1 true
	add_pairs_record n3 2 false
	assert_says n3 health 0 'run fabric-check pairs' 'n1 n2 n3'
	add_pairs_record n3 3 true
	assert_says n3 health 0 'is resumed' 'n1 n2'
}

# The wait that it is told, in whole hours.
assert_waits_for_probation() {
	assert_says n2 health 0 'it returns on probation in' n2
	[[ $output =~ in\ ([0-9]+)\ min ]]
	assert_matches "$((BASH_REMATCH[1] / 60))" "$1" "after '$output', the hours"
}

# The job's own step runs, though its srun would be cancelled for a new fault of this kind.
assert_relapses() {
	WAIT_INTERVAL=0.2 wait_until all_nodes_idle
	run_step -N4 true
	assert_contains "$(our_lines)" 'n2: peer-transfer'
	assert_matches "$(node_reason n2)" '^fabric: peer-transfer '
	wait_until no_job_is_completing
}

test_a_node_with_a_bad_path_returns_on_probation_and_backs_off() {
	local rule='drain: {budget: 4, resume: {passes: 1, hold: 0s}}' met=$CLUSTER/n2/run/fabric-check/n2.peers.met

	needs_srun_to_be_cancelled
	set_link_policy 20s "$rule"
	plug_in_adapters
	start_cluster
	run_step -N4 true
	wait_until no_job_is_completing
	drop_what_is_sent n2 1
	capture as_user srun -N4 --fabric-check=full touch started
	assert_eq "$(drained_nodes) $(ls)" 'n2 ' "after '$output', the drained nodes and the job's files"
	wait_until grep -qs '"drained":true' "$RECORDS/n2.events.jsonl"
	wait_until no_job_is_completing

	mv "$met" "$TEST_TMP/met"
	assert_says n2 health 0 'peer-transfer: run fabric-check pairs' n2
	mv "$TEST_TMP/met" "$met"
	set_policy 'checks: {link_test: false}' "$rule"
	assert_says n2 health 0 'peer-transfer: run fabric-check pairs' n2
	set_link_policy 20s "$rule"
	assert_says n2 health 0 'is resumed on probation' ''
	assert_contains "$(records_of n2 health)" '"probation":true'
	assert_lacks "$(sinfo -h -n n2 -O Comment:200)" peer-transfer
	assert_relapses
	assert_waits_for_probation '^[23]$'

	# The count is in the records, and outlasts a reboot.
	find "${met%/*}" -type f ! -samefile "$met" -delete
	assert_waits_for_probation '^[23]$'
	sed -i -E '/"drained":true|"resumed":true/s/"time":([0-9]+)/"time":'$((EPOCHSECONDS - 5 * 3600))/ "$RECORDS/n2.events.jsonl"
	assert_says n2 health 0 'is resumed on probation' ''
	assert_relapses
	assert_waits_for_probation '^([89]|1[0-5])$'

	# Returns on probation are not held against a node that is shown to be mended.
	add_pairs_record n2 1 false
	assert_says n2 health 0 'peer-transfer: run fabric-check pairs' n2
	add_pairs_record n2 2 true
	assert_says n2 health 0 'passes, and is resumed' ''
}

# live_health NODE [OPTION]: with the adapter that plug_in_adapters gives its prolog.
live_health() {
	capture in_node "$1" sh -c "mount --bind /srv/sysroot/sys /sys &&
		LD_PRELOAD=$TOOLS/adapter.so exec $PROGRAM.real health --node $*"
}

# A trial's result replaces its file. Here each finds that there is no UCX.
trials_of_ucx() {
	find "$CLUSTER"/n?/run -name '*.ucx0-*' -printf '%f %i %T@\n' | sort
}

test_the_first_job_after_a_health_check_runs_no_trial() {
	local before

	set_link_policy 20s 'mode: export'
	plug_in_adapters
	start_cluster
	submit 'touch started; sleep 600' -w n2 --mem=1 >/dev/null
	wait_until test -e started
	scontrol update NodeName=n3 State=DRAIN Reason='new DIMM'
	set_link_policy 20s
	live_health n1
	live_health n2
	assert_contains "$output" 'as it runs a job'
	live_health n3
	assert_contains "$output" 'not ours'
	live_health n4 --prepare
	assert_eq "$output" 'n4: has no trial left for its next job to run'
	before=$(trials_of_ucx)
	assert_eq "$(wc -l <<<"$before")" 4 "of '$before', the number"

	scancel --user="$CLUSTER_USER"
	scontrol update NodeName=n3 State=RESUME
	run_step -N4 true
	assert_no_line
	assert_eq "$(trials_of_ucx)" "$before" 'the trials'
}

test_a_newer_releases_drain_counts_in_the_budget_and_is_lifted() {
	set_policy 'drain: {budget: 1, resume: {passes: 1, hold: 0s}}'
	start_cluster
	scontrol update NodeName=n1 State=DRAIN Reason='fabric: newer-code mlx5_1:1 is odd (job 7)'
	set_port down n2
	assert_says n2 health 0 'the drain budget is spent' n1
	capture "$PROGRAM" report
	assert_contains "$output" '1 of 4 nodes drained'
	assert_says n1 health 0 'passes, and is resumed' ''
}

test_records_that_hang_keep_no_health_check_waiting() {
	set_resume '{passes: 1, hold: 0s}'
	start_cluster
	drain_and_mend n1
	# Opening a file waits while another process has a lease on it.
	perl -e '$SIG{IO} = "IGNORE"; open F, "+<", $ARGV[0]; fcntl F, 1024, 1 or die; open L, ">", "leased"; sleep 40' \
		"$RECORDS/n1.events.jsonl" &
	wait_until test -e leased
	on_node n1 health
	kill $!
	assert_contains "$output" "stays out while its records can't be"
	assert_eq "$(drained_nodes)" n1
}

n1_reason_ends_in() {
	[[ $(node_reason n1) == *"$1" ]]
}

# Slurm reckons the boot time anew at each registration, to the second. Unless a ping lies well between, it takes the
# registration that follows a resume for a second, unexpected boot.
boot_n1() {
	start_daemon_again n1 -b
	sleep 4
}

n1_is_resumed() {
	on_node n1 health
	[[ $output == *'passes, and is resumed'* ]]
}

test_a_node_that_was_switched_off_for_its_repair_returns() {
	set_slurm SlurmdTimeout=6 ReturnToService=0
	set_resume '{passes: 1, hold: 0s}'
	start_cluster
	drain_and_mend n1
	signal_daemon n1 TERM
	wait_until eval 'scontrol show node n1 | grep -q State=DOWN'
	! slurm_is_at_least 23.02 || n1_reason_ends_in ' : Not responding'
	on_node n1 health
	if is_run_with --auth-slurm; then
		# A node's clients get their credentials from its slurmd.
		assert_contains "$output" 'Protocol authentication error'
	else
		assert_contains "$output" 'Slurm still awaits its slurmd'
	fi
	capture "$PROGRAM" report
	assert_contains "$output" '1 of 4 nodes drained'
	boot_n1
	wait_until n1_is_resumed
	run_step -w n1 true
}

test_a_node_that_was_rebooted_for_its_repair_returns() {
	set_slurm RebootProgram=/bin/true
	set_resume '{passes: 1, hold: 0s}'
	start_cluster
	drain_and_mend n1
	scontrol reboot n1
	wait_until n1_reason_ends_in ' : reboot issued'
	assert_says n1 resume 3 'Slurm still awaits its reboot' n1
	signal_daemon n1 TERM
	sleep 1
	boot_n1
	wait_until n1_is_resumed
	assert_eq "$(drained_nodes)" ''
}

test_a_node_stays_out_under_a_policy_that_no_longer_looks_at_its_fault() {
	local rule='drain: {budget: 4, resume: {passes: 1, hold: 0s}}' ports

	fake_device "$CLUSTER/n1/sysroot" mlx5_9
	set_port down n1
	start_cluster
	assert_says n1 health 0 'it is drained' n1
	for ports in '' ', ports: []' ', ports: [{match: {name: mlx5_9}}]' ', ports: [{count: 1}]'; do
		set_policy "$rule" "groups: [{name: all$ports}]"
		assert_says n1 health 0 'stays drained' n1
		on_node n1 resume
		assert_eq "$(drained_nodes)" n1 "after '$output', the drained nodes"
		assert_lacks "$output" passes
	done
	set_policy "$rule" 'groups: [{ports: [{match: {name: mlx5_1}, use: ignore}, {}]}]'
	assert_says n1 health 0 'is resumed' ''

	set_port down n2 n3
	set_policy
	health_on n2 n3
	set_policy "$rule" 'exceptions: [{nodes: n2, codes: [port-down], until: 2999-01-01}]'
	assert_says n2 health 0 'is resumed' n3
	set_policy "$rule" 'severity: {port-down: warn}'
	assert_says n3 health 0 'is resumed' ''
}

test_a_reboot_does_not_bring_back_a_node_whose_card_is_still_gone() {
	fake_device "$CLUSTER/n1/sysroot" mlx5_9
	set_resume '{passes: 1, hold: 0s}'
	start_cluster
	health_on n1
	rm -r "$CLUSTER/n1/sysroot/sys/class/infiniband/mlx5_9"
	assert_says n1 health 0 'port-missing' n1
	rm -r "$CLUSTER/n1/run/fabric-check"
	assert_says n1 health 0 'stays drained' n1
	on_node n1 resume --repaired
	assert_eq "$(drained_nodes)" '' "after '$output', the drained nodes"
}

test_a_new_drop_starts_the_passes_again() {
	set_resume '{passes: 3, hold: 0s}'
	set_drops 0 n1
	start_cluster
	drain_and_mend n1
	assert_says n1 health 0 'has passed 1 of 3 times' n1
	assert_says n1 health 0 'has passed 2 of 3 times' n1
	set_drops 1 n1
	assert_says n1 health 0 'has passed 1 of 3 times' n1
}

test_a_new_cable_needs_the_word_repaired() {
	set_policy 'counters: {link_downed: 1/h}'
	set_drops 0 n1
	start_cluster
	health_on n1
	set_drops 5 n1
	assert_says n1 health 0 'link-flap' n1
	assert_says n1 resume 2 'it stays drained' n1
	# A reboot.
	rm -r "$CLUSTER/n1/run/fabric-check"
	set_drops 0 n1
	assert_says n1 resume 2 'until its link has held' n1
	on_node n1 resume --repaired
	assert_eq "$status $(drained_nodes)" '0 ' "after '$output', the status and the drained nodes"
	assert_says n1 health 0 'n1: passes' ''
}

test_resume_does_not_say_that_an_untested_fault_passes() {
	start_cluster
	scontrol update NodeName=n1 State=DRAIN Reason='fabric: peer-transfer mlx5_1:1 moved nothing (job 7)'
	assert_says n1 resume 0 'its peer-transfer was not tested' ''
	assert_lacks "$output" passes
}

test_no_command_judges_one_machine_in_anothers_name() {
	local command

	# Slurm sends nothing to a node that is powered down.
	set_slurm SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600
	slurm_is_at_least 23.02 || set_slurm PrivateData=cloud
	sed -i '/^PartitionName=all/{s/ALL/n[1-4]/; i NodeName=far NodeHostname=elsewhere NodeAddr=192.0.2.1 State=CLOUD
		}' /etc/slurm/slurm.conf
	start_cluster
	scontrol update NodeName=far State=DRAIN Reason='fabric: port-down mlx5_0:1 is Down (job 7)'
	for command in 'resume --sysroot /srv/sysroot' 'health --sysroot /srv/sysroot' check env capture 'policy init'; do
		# shellcheck disable=SC2086
		capture in_node n3 "$PROGRAM" $command --node far
		assert_contains "$output" 'far is another machine' "what $command said"
		assert_eq "$status" 3 "the status of $command"
	done
	assert_contains "$(scontrol -o show node far)" DRAIN
}

test_a_busy_node_with_a_known_fault_is_drained_once_there_is_room() {
	set_mpi_policy 'drain: {budget: 1, resume: {passes: 1, hold: 0s}}'
	set_port down n1 n2
	start_cluster
	health_on n2
	submit 'touch started; sleep 600' -w n1 >/dev/null
	wait_until test -e started
	assert_says n1 health 0 'the drain budget is spent' n2
	set_port active n2
	assert_says n2 health 0 'is resumed' ''
	sleep 1
	assert_says n1 health 0 'it is drained' n1
	set_port active n1
	assert_says n1 health 0 'is resumed' ''
}
