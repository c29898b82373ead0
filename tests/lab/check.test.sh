# shellcheck shell=bash disable=SC2154
# `fabric-check check` against real devices.

LOOPBACKS='[.ports[] | "\(.port) \(.loopback)"] | join(", ")'

test_check_passes_with_a_loopback_on_both_rails() {
	local counters='cat /sys/class/infiniband/rxe{0,1}/ports/1/hw_counters/sent_pkts' before after

	mapfile -t before < <(lab on n1 "$counters")
	check n1
	mapfile -t after < <(lab on n1 "$counters")

	assert_eq "$status" 0 "the exit status"
	assert_findings ""
	assert_report "$LOOPBACKS" "rxe0:1 pass, rxe1:1 pass"
	assert_report .env.UCX_NET_DEVICES rxe0:1,rxe1:1
	for rail in 0 1; do
		((after[rail] - before[rail] >= 256)) || fail "rail $rail sent less than 1 MiB in 4 KiB packets"
	done
}

test_check_finds_a_port_that_cannot_carry_the_mtu() {
	lab break n1 port-mtu 1
	check n1
	assert_eq "$status" 2 "the exit status"
	assert_findings "port-mtu rxe1:1"
	assert_report '.findings[0].observed' 2048
	assert_none_drained
}

test_check_finds_an_active_port_that_moves_no_bytes() {
	lab break n1 loopback 1
	check n1
	assert_eq "$status" 2 "the exit status"
	assert_findings "verbs-transfer rxe1:1"
	assert_report "$LOOPBACKS" "rxe0:1 pass, rxe1:1 fail"
}

test_check_finds_an_old_ofed() {
	lab break n1 ofed
	check n1
	assert_eq "$status" 2 "the exit status"
	assert_findings ofed
}

test_check_accepts_a_spare_port_that_is_down() {
	edit_policy n1 's/count: 2/count: 1/'
	lab break n1 port-down 0
	check n1
	assert_eq "$status" 0 "the exit status"
	assert_findings ""
	assert_report .env.UCX_NET_DEVICES rxe1:1
}

test_check_passes_a_rail_in_a_vrf() {
	trap 'lab on n1 ip link delete red' EXIT
	lab on n1 'ip link add red up type vrf table 10 && ip link set rail1 master red'
	wait_until lab on n1 'grep -q :ffff: /sys/class/infiniband/rxe1/ports/1/gids/*'
	check n1
	assert_eq "$status" 0 "the exit status"
	assert_report "$LOOPBACKS" "rxe0:1 pass, rxe1:1 not possible"
}
