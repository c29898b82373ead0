# shellcheck shell=bash
# Ranks in groups with different MTUs must all get the smallest.

. tests/slurm/jobs.sh

MTU=$(show UCX_RC_PATH_MTU)

test_a_job_across_groups_gets_the_smallest() {
	set_mixed_mtu_policy
	start_cluster
	run_step -w 'n[2-3]' sh -c "$MTU"
	assert_eq "$(shown)" 'n2: 2048; n3: 2048'
}

test_a_job_within_one_group_is_not_held_back() {
	set_mixed_mtu_policy
	start_cluster
	run_step -w 'n[1-2]' sh -c "$MTU"
	assert_matches "$(shown)" '^(n1: unset; n2: unset|n1: 4096; n2: 4096)$'
}

# Without Alloc a prolog sees only the nodes of the step that set it off.
test_steps_agree_without_prolog_flags() {
	set_slurm PrologFlags=
	set_mixed_mtu_policy
	start_cluster
	run_batch "srun -N1 -w n2 true; srun -N1 -w n3 true; srun sh -c '$MTU'" -N3
	assert_eq "$(shown)" 'n1: 2048; n2: 2048; n3: 2048'
	output=$(as_user salloc -w 'n[2-3]' sh -c "srun -N1 -w n2 true; srun sh -c '$MTU'")
	assert_eq "$(shown)" 'n2: 2048; n3: 2048'
}
