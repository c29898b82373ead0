# shellcheck shell=bash disable=SC2016,SC2154
# Open MPI and libfabric, on the settings that we export.

# A loopback never reaches the switch, so this counts only traffic between nodes.
fabric_bytes_to() { # NODE RAIL_GLOB
	lab on head "cat /sys/class/net/$1-rail$2/statistics/tx_bytes" | awk '{sum += $1} END {print sum}'
}

# n3 is on both rails, and so can be their router.
routes_across_rails() { # add|delete
	local node

	for node in n1 n2; do
		lab on "$node" "ip route $1 203.0.113.0/24 via 198.51.100.3 metric 9 &&
			ip route $1 198.51.100.0/24 via 203.0.113.3 metric 9"
	done
}

set_forwarding() {
	lab on n3 "echo $1 >/proc/sys/net/ipv4/ip_forward"
}

assert_like_rails() { # WANTED WHEN
	run_job "srun -w n1,n2 sh -c 'echo \${UCX_IB_ROCE_LOCAL_SUBNET-unset} \${NCCL_CROSS_NIC-unset}'"
	assert_eq "$output" "$1"$'\n'"$1" "all that the job printed, $2"
}

test_mpi_ranks_get_their_own_nodes_devices_however_they_start() {
	local job output before launch

	assert_eq "$(lab user 'env | grep -E "^(UCX|OMPI)_" || true')" "" "the user's own settings"
	lab on nodes "! grep LOCAL_SUBNET $POLICY"
	edit_policy nodes 's/openmpi]/openmpi, nccl]/'
	lab break n2 rename 0
	lab break n2 rename 1
	lab user <<'END'
cat >rank <<'RANK'
#!/bin/bash
echo "$1 $(/usr/bin/uname -n) $(/usr/bin/ucx_info -c | /usr/bin/grep ^UCX_NET_DEVICES=)"
/usr/local/bin/pingpong | /usr/bin/sed -n "s/^1048576/$1 &/p"
RANK
chmod +x rank
END
	before=$(fabric_bytes_to n2 '?')
	job=$(submit "-w n1,n2" 'set -e
		echo script ${UCX_NET_DEVICES-unset} ${UCX_CONFIG_DIR:+folder} ${UCX_IB_ROCE_LOCAL_SUBNET-} ${NCCL_CROSS_NIC-}
		srun --mpi=pmix ./rank srun
		mpirun ./rank mpirun
		srun --export=NONE --mpi=pmix ./rank bare')
	await_completion "$job"

	output=$(lab user cat output)
	assert_line "$output" "script unset folder y 0"
	for launch in srun mpirun bare; do
		assert_line "$output" "$launch n1 UCX_NET_DEVICES=rxe0:1,rxe1:1"
		assert_line "$output" "$launch n2 UCX_NET_DEVICES=qib0:1,qib1:1"
		assert_line "$output" "$launch 1048576 ok"
	done
	assert_eq "$(wc -l <<<"$output")" 10 "the number of lines in: $output"
	(($(fabric_bytes_to n2 '?') - before >= 3 * 1048576)) || fail "the bytes did not cross the fabric"

	# With routes between the rails, only a transfer shows whether they are joined.
	trap 'routes_across_rails delete; set_forwarding 0' EXIT
	routes_across_rails add
	set_forwarding 1
	assert_like_rails "y 0" "while the nodes remember"
	lab on nodes 'rm -f /run/fabric-check/*.rails.crossing'
	assert_like_rails "unset unset" "with a router"
	set_forwarding 0
	assert_like_rails "y 0" "with routes that lead nowhere"
}

test_mpi_and_libfabric_stay_off_an_active_port_that_is_not_for_jobs() {
	local before

	use_only_rail nodes 1
	edit_policy nodes 's/openmpi]/openmpi, libfabric]/'
	lab break n2 jumbo-drop 0
	capture lab user 'UCX_NET_DEVICES=all UCX_RC_RETRY_COUNT=1 srun -w n1,n2 --kill-on-bad-exit --mpi=pmix pingpong'
	assert_contains "$output" "retry counter exceeded" "the output when UCX chooses by itself"

	run_job "srun -w n1,n2 --mpi=pmix sh -c 'printenv OMPI_MCA_btl_openib_if_include; exec pingpong'"
	assert_line "$output" rxe1:1
	assert_line "$output" "1048576 ok"
	assert_lacks "$output" "fabric-check: "

	lab user <<'END'
cat >fabric <<'RANK'
#!/bin/bash
ping() { fi_pingpong -e msg -c -I 4 -S 65536 "$@"; }
[[ $(hostname) == n2 ]] || { ping; exit; }
for _ in {1..60}; do ping n1 && exit; sleep 0.5; done
exit 1
RANK
END
	capture lab on n1 'fabric-check check'
	assert_line "$output" "libfabric's settings: pass"
	run_job "srun -w n1 sh -c 'printenv FI_VERBS_DEVICE_NAME; fi_info -p tcp; fi_info -p verbs -t FI_EP_DGRAM'"
	assert_line "$output" rxe1
	assert_contains "$output" "provider: tcp"
	assert_contains "$output" "domain: rxe1-dgram"
	assert_lacks "$output" rxe0
	before=$(fabric_bytes_to n2 1)
	run_job "srun -w n1,n2 bash fabric"
	assert_matches "$output" $'\n''64k +4 +=4 '
	(($(fabric_bytes_to n2 1) - before >= 4 * 65536)) || fail "libfabric's bytes did not cross rail 1"
}

test_nodes_that_have_lost_rails_still_reach_each_other() {
	local before rank='printenv UCX_NET_DEVICES; exec pingpong'

	edit_policy nodes 's/^mode:.*/mode: export/'
	lab break n1 port-down 0
	before=$(fabric_bytes_to n2 1)
	run_job "srun -w n1,n2 --mpi=pmix sh -c '$rank'"
	assert_line "$output" rxe1:1,mgmt
	assert_line "$output" rxe0:1,rxe1:1
	assert_line "$output" "1048576 ok"
	(($(fabric_bytes_to n2 1) - before >= 1048576)) || fail "with one node short of a rail, no bytes crossed the other"

	lab break n2 port-down 0
	before=$(fabric_bytes_to n2 1)
	run_job "srun -w n1,n2 --mpi=pmix pingpong"
	assert_line "$output" "1048576 ok"
	(($(fabric_bytes_to n2 1) - before >= 1048576)) || fail "with both short of one rail, no bytes crossed the other"

	# Now they share no rail, and their working ports alone would not do.
	lab mend n2 port-down
	lab break n2 port-down 1
	run_job "srun -w n1,n2 --mpi=pmix sh -c '$rank'"
	assert_line "$output" rxe0:1,mgmt
	assert_line "$output" "1048576 ok"
	capture lab user "srun -w n1,n2 -K --mpi=pmix sh -c 'UCX_NET_DEVICES=\${UCX_NET_DEVICES%,mgmt} exec pingpong'"
	assert_lacks "$output" "1048576 ok"
}
