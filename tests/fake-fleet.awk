# Prints the records of a made-up fleet, in order of time: awk -v nodes=N -v rounds=R -f fake-fleet.awk
#
# The rounds are spread over the two weeks before `end`, by default 2026-03-15 UTC. In each, every node has one check,
# and a job is four nodes. By a node's number:
#
#   2 in each 500         flaps in rounds 1 and 5, and is resumed in the round after: two drains of one round each
#   3 in each 1000        has old firmware, and is at 40% of its bandwidth in the second half
#   4, and 4201 to 4236   are drained for port-down in the last round but one
#   7 in each 2000        has an older OFED and a narrow PCIe link
#
# With -v leaf=40, that many nodes share a leaf on each rail, and:
#
#   9 in each 1000        has its second rail moved to the next leaf in round 3
function finding(code, severity, message) {
	return sprintf("\"findings\":[{\"code\":\"%s\",\"severity\":\"%s\",\"port\":\"mlx5_0:1\",\"message\":\"mlx5_0:1 %s\"}],",
		code, severity, message)
}

function cable(name, node, round, number) {
	if (!leaf)
		return ""
	number = 2 * int((node - 1) / leaf) + (name == "mlx5_1:1") * (node % 1000 == 9 && round >= 3 ? 3 : 1)
	return sprintf(",\"switch\":\"leaf%03d\",\"switch_id\":\"0x%016x\",\"switch_port\":\"%d\"", number, number + 1,
		(node - 1) % leaf + 1)
}

function port(name, node, round, kbps) {
	kbps = 186000000 + (node * 7919 + round * 104729) % 8000 * 1000
	if (node % 1000 == 3 && name == "mlx5_0:1" && round >= rounds / 2)
		kbps = 76000000
	return sprintf("{\"port\":\"%s\",\"state\":\"Active\",\"board_id\":\"MT_0000000223\",\"firmware\":\"%s\"%s%s}",
		name, node % 1000 == 3 ? "20.31.1014" : "20.39.1002", round % 3 ? "" : ",\"kbps\":" kbps,
		cable(name, node, round))
}

function record(node, round, event, verdict, more, job) {
	event = "prolog"
	verdict = "pass"
	if ((node == 4 || (node > 4200 && node <= 4236)) && round >= rounds - 2) {
		event = round == rounds - 2 ? "prolog" : "health"
		verdict = "fail"
		more = (event == "prolog" ? "\"drained\":true,\"job_stopped\":true," : "") \
			finding("port-down", "fail", "is Down/Polling, want Active")
	} else if (node % 500 == 2 && (round == 1 || round == 5)) {
		event = "epilog"
		verdict = "fail"
		more = "\"drained\":true," finding("link-flap", "fail", "went down 3 times during the job")
	} else if (node % 500 == 2 && (round == 2 || round == 6)) {
		event = "health"
		more = "\"resumed\":true,"
	} else if (node % 2000 == 7) {
		verdict = "warn"
		more = finding("pcie", "warn", "has 8 PCIe lanes, want 16")
	}
	if (event != "health")
		job = sprintf("\"job\":%d,\"partition\":\"batch\",", 1 + round * nodes + int((node - 1) / 4))
	printf "{\"format\":1,\"time\":%d,\"node\":\"cn%05d\",\"event\":\"%s\",\"verdict\":\"%s\",%s\"group\":\"hdr\"," \
		"\"level\":\"%s\",%s\"ofed\":\"%s\",\"rdma_core\":\"44.0\",\"ports\":[%s,%s]}\n",
		end - (rounds - round) * 14 * 86400 / rounds, node, event, verdict, job, round % 3 ? "quick" : "full", more,
		node % 2000 == 7 ? "5.4-3.1.0" : "5.8-4.1.5", port("mlx5_0:1", node, round), port("mlx5_1:1", node, round)
}

BEGIN {
	if (!end)
		end = 1773532800
	for (round = 0; round < rounds; round++)
		for (node = 1; node <= nodes; node++)
			record(node, round)
}
