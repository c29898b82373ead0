# shellcheck shell=bash disable=SC2154,SC2016
# Where the cables end on Ethernet, by the real lldpd at both ends.

# start_lldpd HOST INTERFACES [SETTING]: the guests run no service manager.
start_lldpd() {
	lab on "$1" "printf '%s\n' 'configure lldp tx-interval 1' 'configure lldp tx-hold 120' ${3:-} >/run/lldpd.conf &&
		lldpd -I '$2' -O /run/lldpd.conf -p /run/lldpd.pid </dev/null >/dev/null 2>&1"
}

stop_lldpd() {
	lab on head 'kill $(cat /run/lldpd.pid)' || true
	lab on n1 'kill $(cat /run/lldpd.pid); rm -f /var/lib/fabric-check/n1.cables.json' || true
}

has_heard_both_switch_ports() {
	(($(lab on n1 lldpcli -f keyvalue show neighbors | grep -c '\.port\.descr=') == 2))
}

test_a_dead_link_keeps_the_switch_that_lldpd_had_heard() {
	local mac

	trap stop_lldpd EXIT
	# A trial of UCX would take most of the time.
	edit_policy n1 's/export: .*/export: []/; /ucx: {/d'
	assert_eq "$(lab on n1 'fabric-check health 2>&1')" 'n1: passes' 'the health check before lldpd is started'
	start_lldpd head 'n1-rail*' "'configure system hostname leaf<7>'"
	start_lldpd n1 'rail*'
	wait_until has_heard_both_switch_ports
	lab on n1 fabric-check health

	# lldpd forgets a neighbour as the link goes down.
	lab break n1 port-down 1
	mac=$(lab on n1 cat /sys/class/net/rail1/address)
	check n1
	assert_findings 'port-down rxe1:1'
	assert_report '[.ports[].cable | .switch, .switch_port] | join(" ")' 'leaf<7> n1-rail0 leaf<7> n1-rail1'
	assert_report '.findings[0] | [.cable | .interface, .hardware_address, .ip, .switch_port] + [.commands[1]] | join(" ")' \
		"rail1 $mac 203.0.113.1 n1-rail1 rdma link show rxe1/1"
	assert_report .cable_trouble null
}
