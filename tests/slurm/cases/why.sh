# shellcheck shell=bash
# fabric-check why, as the job's owner, with a real slurmdbd and a real copy of the records.

. tests/slurm/jobs.sh

COPY=/srv/cluster/copy

port_of() {
	echo "$CLUSTER/$1/sysroot/sys/class/infiniband/$(device_of "$1")/ports/1"
}

# set_traffic NODE MIB: over IPoIB, each way.
set_traffic() {
	local interface=$CLUSTER/$1/sysroot/sys/class/net/ib9

	fake_write "$interface/type" 32
	fake_write "$interface/statistics/tx_bytes" $(($2 << 20))
	fake_write "$interface/statistics/rx_bytes" $(($2 << 20))
	fake_write "$(port_of "$1")/counters/port_xmit_data" $(($2 << 18))
}

# Node nK has LID 10K, and its cable ends at port K of leaf03.
configure_fabric() {
	local node

	mkdir "$COPY"
	echo node,port,switch,switch_port >"$CLUSTER/cables.csv"
	set_policy "records: {copy_to: $COPY}" "cables: $CLUSTER/cables.csv" \
		'checks: {link_test: false, deadline: {quick: 30s}}'
	set_drops 0 "${NODES[@]}"
	for node in "${NODES[@]}"; do
		fake_write "$(port_of "$node")/lid" "$(printf 0x%x "10${node#n}")"
		fake_write "$(port_of "$node")/counters/symbol_error" 7
		set_traffic "$node" 0
		echo "$node,,leaf03,${node#n}" >>"$CLUSTER/cables.csv"
	done
}

# gave_up NODE LID: what UCX prints.
gave_up() {
	echo "[$1:811  :0:811] ib_mlx5_log.c:177  Transport retry count exceeded on $(device_of "$1"):1/IB" \
		'(synd 0x15 vend 0x81 hw_synd 0/0)'
	echo "[$1:811  :0:811] ib_mlx5_log.c:177  RC QP 0x1c3 wqe[912]: SEND --e [inl len 18] [rqpn 0x1d0 dlid=$2 sl=0" \
		'port=1 src_path_bits=0]'
}

# name_in_files NODE: what Slurm puts for %N.
name_in_files() {
	if slurm_is_at_least 25.11; then echo "$1"; else echo head; fi
}

# start_job SBATCH_ARGUMENT...: sets $job. It runs until finish_job, prints ./words, and fails if there are any.
start_job() {
	rm -f started finish
	wait_until no_job_is_completing
	printf '%s\n' '#!/bin/bash' 'touch started; until [[ -e finish ]]; do sleep 0.1; done' \
		'cat words >&2; [[ ! -s words ]]' >job.sh
	job=$(as_user sbatch --parsable "$@" job.sh)
	WAIT_INTERVAL=0.1 wait_until test -e started
}

# finish_job STATE <WORDS
finish_job() {
	cat >words
	touch finish
	wait_until job_has_ended "$job"
	assert_contains "$(job_field "$job" State)" "$1" "the state of job $job"
}

# Sets $output, without the times.
why() {
	capture as_user fabric-check why "$@"
	assert_eq "$status" 0 "it printed '$output' and its status"
	output=$(sed -E 's/^  ([-0-9]{10} )?[0-9:]{8}  /  /; s/^ +/  /' <<<"$output")
}

why_says() {
	[[ $(as_user fabric-check why "${@:2}" 2>&1) == *"$1"* ]]
}

# assert_answer 'CAUSE CERTAINTY NODE...' ARGUMENT...
assert_answer() {
	why --json "${@:2}"
	assert_eq "$(jq -r '[.cause, .certainty, .nodes[]] | join(" ")' <<<"$output")" "$1" "of $output, the answer"
}

noted_in_database() {
	[[ $(as_user sacct -nPX -j "$1" -o SystemComment) == *"$2"* ]]
}

has_copied_epilogs() {
	(($(cat "$COPY"/n?/n?.*.jsonl | grep -c "\"epilog\".*\"job\":$1,") == $2))
}

test_the_owner_learns_why_from_all_three_sources_and_after_slurm_has_forgotten() {
	local flapped timed_out

	needs_programs slurmdbd mariadbd mariadb-install-db
	configure_fabric
	set_slurm AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1
	is_run_with --auth-slurm || set_slurm "AccountingStoragePass=$CLUSTER/munge/socket"
	start_cluster
	health_on n2

	start_job -N2
	flapped=$job
	set_drops 3 n2
	gave_up n1 102 | finish_job FAILED
	wait_until has_copied_epilogs "$job" 2
	wait_until noted_in_database "$job" 'fabric-check: n2: link-flap: mlx5_2:1 went down 3 times during the job'
	why
	assert_eq "$output" "job $job: the fabric (confirmed)
  n2 mlx5_2:1 went down 3 times (leaf03 port 2)
  n1 gave up sending to LID 102, which is n2 mlx5_2:1 (UCX, slurm-$job.out:1)
n2 has been drained. Submit the job again."

	# The subnet manager gives that LID to another node, and the next job only times out.
	fake_write "$(port_of n3)/lid" 0x66
	start_job -N2 --job-name 'a|b' --output '%x.%5j.%u.out' --error '%N.%%.err'
	timed_out=$job
	gave_up n1 102 | finish_job FAILED
	wait_until has_copied_epilogs "$job" 2
	why "$job.0"
	assert_contains "$output" "job $job: the fabric (suspected)
  n1 gave up sending to LID 102, which is n3 mlx5_3:1 (UCX, $(name_in_files n1).%.err:1)
  no link of the job's nodes dropped or counted an error
The nodes' own links held"
	assert_lacks "$output" Lacking
	assert_eq "$(as_user sacct -nPX -j "$job" -o SystemComment,AdminComment)" '|' 'what was noted on it'

	# A heterogeneous job talks over IPoIB, and a link counts a few errors. Neither drains.
	keep_backfill_awake
	start_job -w n1 : -w n4
	set_traffic n1 900
	set_traffic n4 900
	fake_write "$(port_of n4)/counters/symbol_error" 12
	finish_job COMPLETED </dev/null
	wait_until has_copied_epilogs "$job" 1
	wait_until has_copied_epilogs $((job + 1)) 1
	why "$job+1"
	assert_contains "$output" "job $job: the setup (suspected)
  n1 sent 900 MiB over IPoIB while its RDMA ports stayed idle
  n4 sent 900 MiB over IPoIB while its RDMA ports stayed idle
  n4 mlx5_4:1 counted errors: 5 symbol_error
  no link of the job's nodes dropped
That is slow"
	assert_eq "$(drained_nodes)" n2

	# One task of an array is requeued for a dead port, and then completes. The other has run out of memory.
	set_port down n1
	job=$(submit 'echo "slurmstepd: error: Detected 1 oom_kill event in StepId=1.batch."; exit 1' \
		--array=7 -x n1 --output '%A_%a.out')
	wait_for_job "$job" FAILED
	assert_answer 'application confirmed' "$job"
	assert_eq "$(jq -r .job <<<"$output")" "${job}_7"
	job=$(submit true)
	wait_for_job "$job" COMPLETED
	wait_until why_says 'start 1 on n1 ended as REQUEUED' "$job"
	assert_answer 'fabric confirmed n1' "$job"
	assert_eq "$(jq -c '[.starts[] | [.state, .nodes[]]]' <<<"$output")" '[["REQUEUED","n1"],["COMPLETED","n3"]]'
	assert_eq "$(jq -r .advice <<<"$output")" 'n1 has been drained. The job completed all the same.'

	# The controller forgets them all.
	scontrol update NodeName=n2 State=RESUME
	signal_daemon slurmctld KILL
	start_daemon_again slurmctld -c -i
	wait_until why_says 'with --exclude=n2' "$flapped"
	assert_eq "$(squeue -h -t all)" '' 'the jobs that the controller knows'
	assert_answer 'fabric confirmed n2' "$flapped"
	assert_eq "$(jq -r '.evidence[1].peer | "\(.lid) \(.node) \(.port)"' <<<"$output")" '102 n2 mlx5_2:1'
	assert_answer 'fabric suspected n1 n3' "$timed_out" --log "$(name_in_files n1).%.err"

	# Without the records, the epilog's note still names the link.
	chmod 700 "$COPY" "$RECORDS"
	why "$flapped"
	# Nothing now resolves the LID, and the sender's device has another name than the one that dropped.
	assert_contains "$output" "job $flapped: the fabric (suspected)
  n2 mlx5_2:1 went down 3 times during the job"
	assert_contains "$output" "Lacking: the nodes' records ($COPY: Permission denied)."
	why "$timed_out" --log "$(name_in_files n1).%.err"
	assert_lacks "$output" 'no link'

	capture as_user fabric-check why 99999
	assert_eq "$status" 3
	assert_contains "$output" 'nothing is known of job 99999'
}

# With no records to resolve a LID, the sender is given a device of the same name as its peer's, as on one rail.
test_with_no_database_and_no_copy_a_drain_still_tells() {
	set_policy 'checks: {link_test: false, deadline: {quick: 30s}}'
	start_cluster
	capture as_user fabric-check why
	assert_contains "$status $output" '3 fabric-check: Slurm knows of no job of yours'
	start_job -N2
	set_port down n2
	gave_up n1 102 | sed s/mlx5_1/mlx5_2/ | finish_job FAILED
	chmod 700 "$RECORDS"
	why
	assert_matches "$output" "^job $job: the fabric \(confirmed\)
  n2 mlx5_2:1 is Down/Polling, want Active.*
  n1 gave up sending to LID 102 \(UCX, slurm-$job.out:1\)
n2 has been drained. Submit the job again.
Lacking: Slurm's database \(.*disabled\); the nodes' records"

	start_job --array=4 --job-name sim --error '%x.%A.%3a.%u.%N'
	gave_up n1 103 | finish_job FAILED
	why "$job"
	assert_contains "$output" "job ${job}_4: the fabric (suspected)
  n1 gave up sending to LID 103 (UCX, sim.$job.004.alice.$(name_in_files n1):1)"

	fake_write "$(port_of n1)/counters/port_xmit_discards" 0
	keep_backfill_awake
	start_job -w n1 : -w n4
	fake_write "$(port_of n1)/counters/port_xmit_discards" 50
	set_port down n4
	gave_up n1 104 | sed s/mlx5_1/mlx5_4/ | finish_job FAILED
	assert_answer 'fabric confirmed n4' "$((job + 1))"
	assert_eq "$(jq -c '[.job, .starts[].nodes]' <<<"$output")" "[\"$job\",[\"n1\",\"n4\"]]"
	# Mere congestion is recorded, but must not push the news out.
	assert_contains "$(<"$RECORDS/n1.routine.jsonl")" '"growth":{"port_xmit_discards":50}'
}
