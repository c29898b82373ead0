# shellcheck shell=bash
# The full check within what slurm.conf allows.

. tests/slurm/rendezvous.sh

# The policy's deadline is longer than the test waits.
test_the_check_ends_within_batch_start_timeout() {
	set_slurm BatchStartTimeout=1 MessageTimeout=6
	set_full_policy ''
	steer_checks
	delay_node n3
	start_cluster
	job=$(submit "srun sh -c '$LEVEL'" -N3 --fabric-check=full --no-requeue)
	wait_until grep -q "job $job: peer-absent" "$CLUSTER/n1.log"
	release_node n3
	wait_for_job "$job" COMPLETED
	output=$(<"$job.out")
	assert_contains "$(our_lines)" 'n3 did not take part to the end; a higher BatchStartTimeout in slurm.conf'
	assert_eq "$(shown)" 'n1: full unknown; n2: full unknown; n3: full unknown'
	assert_eq "$(drained_nodes)" ''
}

test_the_first_node_listens_only_at_its_node_addr() {
	set_full_policy 'tcp_ports: 7000-7000'
	steer_checks
	delay_node n2
	start_cluster
	job=$(submit true -N2 --fabric-check=full)
	wait_until connections_are 7000 1
	assert_eq "$(awk '$2 ~ /:1B58$/ && $4 == "0A" {print $2}' /proc/net/tcp*)" 0100007F:1B58 'what listens'
	release_node n2
	assert_only_summary "$job"
}
