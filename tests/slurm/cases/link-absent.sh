# shellcheck shell=bash
# The link test where some nodes never come. It goes on without them, and tells no user.

. tests/slurm/rendezvous.sh

# To the others, a release without the link test looks the same.
switch_off() {
	local node

	for node; do
		touch "$CLUSTER/$node/off"
	done
}

test_the_others_are_tested_without_the_first_two_nodes() {
	set_link_policy 16s
	plug_in_adapters
	switch_off n1 n2
	start_cluster
	run_step -N4 sh -c "$LEVEL"
	assert_no_line
	assert_matches "$(shown)" 'n3: quick pass; n4: quick pass$'
	assert_eq "$(link_tested_nodes)" 'n3 n4'
}

test_a_node_that_has_learnt_not_to_wait_still_meets_those_that_come() {
	local miss

	set_link_policy 1s
	plug_in_adapters
	switch_off n2
	start_cluster
	for miss in 1 2 3; do
		run_step -w 'n[1-2]' true
		assert_no_line
		assert_eq "$(logged_by n1 | grep -c 'no link test: no other node came')" 1 "after miss $miss, n1's lines"
	done
	capture in_node n1 "$PROGRAM" doctor --node n1
	assert_matches "$output" 'link test.*met no other node.*open TCP ports 6830 to 6861'

	# A wait would now outlast the test's patience.
	set_link_policy 60s
	run_step -w 'n[1-2]' true
	assert_eq "$(link_tested_nodes)" ''
	run_step -w n1,n3 true
	assert_eq "$(link_tested_nodes)" 'n1 n3'
	capture in_node n1 "$PROGRAM" doctor --node n1
	assert_matches "$output" 'link test.*met other nodes'
}
