# shellcheck shell=bash disable=SC2154
# Faults between the two leaves of a rail.

test_by_default_a_dead_uplink_is_put_down_to_the_switches_and_drains_no_node() {
	edit_policy nodes '1i cables: /etc/fabric-check/cables.csv'
	lab on nodes fabric-check health
	lab break n3 uplink-down
	assert_warned -N4 peer-transfer 'all 2 such pairs lie between switches leaf0[ab] and leaf0[ab]'
	# Alone on its leaf, n3 fails with every partner.
	assert_warned '-w n1,n2,n3' n3 'peer-transfer: .* only across the uplinks of switch leaf0b'
	assert_none_drained
}
