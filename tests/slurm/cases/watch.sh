# shellcheck shell=bash
# Posts, `watch`, `status` and `undo`.

. tests/slurm/jobs.sh

RESUMES='resume: {passes: 1, hold: 0s}'

post_of() {
	scontrol show node "$1" | sed -n 's/^ *Comment=//p'
}

# edit_post NODE SED_SCRIPT
edit_post() {
	scontrol update NodeName="$1" Comment="$(post_of "$1" | sed -E "$2")"
}

# ours COMMAND [OPTION]...: on the controller's host; sets $output and $status.
ours() {
	capture "$PROGRAM" "$@"
}

watch_once() {
	ours watch --once
	assert_eq "$status" 0 "watch printed '$output' and its status"
}

start_watch() {
	among_daemons "$PROGRAM" watch --interval 1 >>"$CLUSTER/watch.log" 2>&1 &
	disown
}

before_each() {
	configure_cluster
	rm -f /run/fabric-check/@watch.*
}

test_a_node_posts_each_change_and_leaves_the_sites_comment() {
	local updates loads

	set_mpi_policy 'drain: {budget: 0}'
	start_cluster
	scontrol update NodeName=n2 Comment='rack 4 {fail since=1}'
	updates=$(calls_of_type REQUEST_UPDATE_NODE) loads=$(calls_of_type REQUEST_NODE_INFO_SINGLE)
	run_step -N4 true
	assert_eq "$(calls_of_type REQUEST_NODE_INFO_SINGLE)" "$loads" 'the loads of one node'
	ours status
	assert_eq "$status" 0

	set_port down n1 n2
	run_step -w n1 true
	run_step -w n1 true
	health_on n1 n2 n3
	assert_matches "$(post_of n1)" '^fabric: port-down mlx5_1:1 .* \(job 102\) \{fail boot=[0-9]+ since=[0-9]+ port=mlx5_1:1,[^ ]+\}$'
	assert_eq "$(calls_of_type REQUEST_UPDATE_NODE)" $((updates + 1)) 'the updates'
	capture as_user "$PROGRAM" status
	assert_eq "$status" 2
	assert_contains "$output" 'node:n1 '
	assert_contains "$output" 'Failing, but in service: n1'

	edit_post n1 's/boot=[0-9]+/boot=1000/'
	ours status
	assert_eq "$status" 0 'with a post of an earlier boot, the status'

	set_port active n1 n2
	run_step -w 'n[1-2]' true
	assert_eq "$(post_of n1)" ''
	assert_eq "$(post_of n2)" 'rack 4 {fail since=1}'
}

test_watch_drains_within_the_budget_and_a_node_acts_where_it_does_not() {
	local loads

	set_policy "drain: {budget: 1, by: watch, $RESUMES}"
	start_cluster
	set_port down n1 n2 n3
	loads=$(calls_of_type REQUEST_NODE_INFO)
	health_on n1 n2 n3
	watch_once
	health_on n2 n3
	assert_eq "$(calls_of_type REQUEST_NODE_INFO)" $((loads + 1)) 'the loads of all nodes'
	assert_eq "$(drained_nodes)" n1
	assert_eq "$(node_reason n1)" 'fabric: port-down mlx5_1:1 is Down/Polling, want Active (health check)'

	# n2 is mended, and has not said so yet.
	set_port active n1 n2
	health_on n1
	watch_once
	watch_once
	assert_eq "$(drained_nodes)" ''
	health_on n2
	watch_once
	health_on n3
	edit_post n3 "s/asked=[0-9]+/asked=$((EPOCHSECONDS - 40))/"
	ours status
	assert_contains "$output" 'is fabric-check watch running?: n3'
	health_on n3
	assert_eq "$(drained_nodes)" n3

	set_policy 'drain: {budget: 2, by: watch}'
	scontrol update NodeName=n4 Comment=slinky
	set_port down n4
	health_on n4
	assert_eq "$(drained_nodes) $(post_of n4)" 'n3 n4 slinky'
}

test_a_flap_is_drained_for_though_the_next_check_passes() {
	set_policy 'drain: {budget: 2, by: watch}'
	set_drops 0 n1 n2
	start_cluster
	job=$(submit 'touch began; until [ -e end ]; do sleep 0.1; done' -w 'n[1-2]')
	wait_until test -e began
	set_drops 5 n1 n2
	touch end
	wait_for_job "$job" COMPLETED
	# As after a job of many hours, over which the drops stay within every limit.
	rm "$CLUSTER"/n[12]/run/fabric-check/*.counters
	run_batch true -w 'n[1-2]'
	assert_no_line
	wait_until no_job_is_completing
	edit_post n2 "s/asked=[0-9]+/asked=$((EPOCHSECONDS - 40))/"
	health_on n2
	assert_contains "$(node_reason n2)" 'fabric: link-flap mlx5_2:1 '
	watch_once
	assert_eq "$(drained_nodes)" 'n1 n2'
}

job_excludes() {
	[[ $(excluded_nodes "$job") == "$1" ]]
}

test_watch_keeps_a_job_off_a_node_until_that_is_mended() {
	set_policy 'drain: {budget: 0, by: watch}'
	set_port down n1
	start_cluster
	submit 'sleep 600' -N2 -w 'n[2-3]' --exclusive >/dev/null
	start_watch
	job=$(submit "$RECORD_START" --exclude=n4)
	wait_until job_excludes 'n[1,4]'
	assert_contains "$(job_field "$job" admin_comment)" '{excluded=n1} [start 1, requeues 1]'
	ours undo --dry-run
	assert_eq "$output" "job $job: would lift our exclusions"

	# The node has lost its marks, as a stateless one does.
	rm -r "$RECORDS/n1.excluded"
	set_port active n1
	health_on n1
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts) $(excluded_nodes "$job")" 'n1 n4'
}

test_a_post_names_no_job_where_jobs_are_private() {
	set_slurm PrivateData=jobs
	set_policy 'drain: {budget: 0, by: watch}'
	set_port down n1
	start_cluster
	run_batch "$RECORD_START"
	assert_matches "$(post_of n1)" '\(job 0\) \{fail boot=[0-9]+ since=[0-9]+ asked=[0-9]+ port=[^ ]+\}$'
	assert_eq "$(starts)" n2
}

seconds_of() {
	SLURM_TIME_FORMAT=%s job_field "$job" "$1"
}

job_is_delayed() {
	job_waits_after "$job" 2 && (($(seconds_of EligibleTime) - $(seconds_of SubmitTime) > 9))
}

test_a_waiting_job_starts_after_an_outage_but_not_before_slurms_delay() {
	write_script /etc/slurm/notify <<<"cat >>$CLUSTER/told"
	set_mpi_policy 'drain: {budget: 0, by: watch}' 'notify: /etc/slurm/notify'
	start_cluster
	set_port init "${NODES[@]}"
	health_on "${NODES[@]}"
	job=$(submit "$RECORD_START" -N2)
	wait_until job_is_delayed
	# As after its eighth requeue.
	scontrol update JobId="$job" StartTime=now+600 \
		AdminComment="$(job_field "$job" admin_comment | sed 's/requeues 2/requeues 8/')"
	watch_once
	assert_eq "$output" 'incident subnet-manager begins: 4 nodes, n[1-4]: links are up but not active, as when no subnet manager runs'
	ours status --json
	assert_contains "$output" "\"jobs\":[{\"job\":$job,\"held\":false,\"waits_until\":$(seconds_of EligibleTime),"

	set_port active "${NODES[@]}"
	health_on "${NODES[@]}"
	watch_once
	assert_eq "$output" $'incident subnet-manager ends\ngave back 1 job'
	(($(seconds_of EligibleTime) - $(seconds_of SubmitTime) >= 6)) || fail "it may start before Slurm's delay is over"
	wait_for_job "$job" COMPLETED
	assert_eq "$(grep -o '"event":"[a-z]*"' "$CLUSTER/told" | xargs)" 'event:begins event:ends'
	ours status
	assert_eq "$status" 0
}

test_undo_leaves_out_what_still_fails_or_is_an_admins_unless_it_is_named() {
	set_port down n1 n2 n3
	start_cluster
	health_on n1 n2 n3
	set_port active n1 n3
	health_on n1 n3
	scontrol update NodeName=n3 State=DRAIN Reason="$(node_reason n3) ticket 7"
	scontrol update NodeName=n4 State=DRAIN Reason='fabric: new cables'
	ours undo --dry-run
	assert_contains "$output" 'n1: would be resumed'
	capture as_user "$PROGRAM" undo
	assert_eq "$status $(drained_nodes)" '3 n1 n2 n3 n4'
	ours undo
	assert_eq "$status $(drained_nodes)" '1 n2 n3 n4'
	assert_contains "$output" 'n2: left out, as it still fails'
	assert_contains "$output" "n3: left out, as its reason has an admin's text"
	ours undo --nodes 'n[2-4]'
	assert_eq "$status $(drained_nodes)" '1 n4'
	assert_contains "$output" 'n4: left out, as it has no drain of ours'
	ours undo --all
	assert_eq "$status $output" '0 n2: its post is cleared'
}

test_a_stateless_node_that_keeps_relapsing_stays_out_though_it_reboots() {
	set_policy "drain: {budget: 1, $RESUMES}"
	start_cluster
	for _ in 1 2 3; do
		assert_eq "$(drained_nodes)" ''
		set_port down n1
		health_on n1
		rm -r "$CLUSTER/n1/run/fabric-check" "${RECORDS:?}"/n1.*
		set_port active n1
		health_on n1
	done
	assert_contains "$output" 'was resumed 2 times'
	assert_eq "$(drained_nodes)" n1
}

all_have_an_answer() {
	(($(scontrol show node 'n[1-32]' | grep -cE 'Comment=.* (drained|over-budget)=') == 32))
}

# By the controller's own count, every load of all nodes is one of the rounds'.
test_32_of_10000_nodes_load_no_list_of_nodes_and_never_overshoot() {
	local calls

	grow_cluster 32
	sed -i '/^PartitionName=all/{s/ALL/n[1-32]/; i NodeName=x[1-9968] State=CLOUD
		}' /etc/slurm/slurm.conf
	set_slurm SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600
	set_policy 'drain: {budget: 2, by: watch}'
	set_port down "${NODES[@]}"
	WAIT_SECONDS=180 start_cluster
	sdiag --reset >/dev/null
	job=$(submit true -N32)
	WAIT_SECONDS=120 WAIT_INTERVAL=1 wait_until grep -q "Requeuing JobId=$job" "$CLUSTER/slurmctld.log"
	scontrol hold "$job"
	"$PROGRAM" watch --once >/dev/null 2>&1 &
	watch_once
	wait $!
	assert_eq "$(calls_of_type REQUEST_NODE_INFO)" 2 'the loads of all nodes'
	calls=$(sdiag | awk '$1 ~ /^REQUEST_(NODE_INFO_SINGLE|UPDATE_NODE|JOB_INFO_SINGLE|UPDATE_JOB|JOB_REQUEUE)$/ {
		sub(/.*count:/, ""); calls += $1 } END { print calls }')
	# None of these grows with the cluster, and none takes 4 kB.
	((calls <= 32 * 25)) || fail "$calls calls"
	all_have_an_answer || fail 'a post has no answer'
	assert_eq "$(grep -c 'state set to DRAIN' "$CLUSTER/slurmctld.log")" 2 'the drains that were ever written'
	assert_eq "$(drained_count)" 2 'the number of drained nodes'
}
