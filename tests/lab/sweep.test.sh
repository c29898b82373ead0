# shellcheck shell=bash disable=SC2034,SC2154
# `fabric-check sweep`, from the login node.

test_sweep_tests_the_other_rail_of_a_node_with_a_dead_port_and_drains_it() {
	edit_policy all "s/^checks:\$/&\\n  max_message: 16KiB/; s/export: .*/export: []/"
	lab break n3 port-down
	capture lab on head "fabric-check sweep --nodes 'n[1-3]' --drain --json"
	report=$output
	assert_eq "$status" 2 "the exit status: $output"
	assert_report '"\(.swept.nodes) \(.jobs | length) \(.jobs[0].result.pairs)"' "n[1-3] 1 3"
	assert_report '[.findings[] | "\(.code) \(.node) \(.port)"] | join(", ")' "port-down n3 rxe0:1"
	# Its other rail is still tested.
	assert_report '[.jobs[0].result.transfers[] | select(.from == "n3") | "\(.from_port) \(.result)"] | unique | join(", ")' \
		"rxe1:1 pass"
	assert_drained n3 '^fabric: port-down rxe0:1 .*\(job [0-9]+\)$'
}
