# shellcheck shell=bash
# A munged for each node of one of tests/slurm's clusters, as real nodes have. The cluster's own is then the head's.

start_munged() { # NODE
	local own=$CLUSTER/$1

	munged --key-file="$CLUSTER/munge/key" --socket="$own/munged.socket" --pid-file="$own/munged.pid" \
		--seed-file="$own/munged.seed" --log-file="$own/munged.log"
	cp "$own/munged.pid" "$own/munged.id"
}

give_each_node_a_munged() {
	local node

	for node in "${NODES[@]}"; do
		mkdir "$CLUSTER/$node/run/munge"
		ln -s "$CLUSTER/$node/munged.socket" "$CLUSTER/$node/run/munge/socket"
		start_munged "$node"
	done
	mkdir /run/munge
	ln -s "$CLUSTER/munge/socket" /run/munge/socket
	sed -i '/^AuthInfo/s|socket=[^,]*|socket=/run/munge/socket|' /etc/slurm/slurm.conf
}
