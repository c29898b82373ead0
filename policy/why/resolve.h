/* From what a library prints of an end of a transfer to the node and port, as they were when the job began. */
#pragma once

#include "policy/logs/verdict.h"
#include "policy/why/nodes.h"

/* What the name service says today. */
struct named_address {
	char address[48], host[LONGEST_NODE_NAME];
};

/* All that is known. `job` has no id where only logs were given, and then at most one start: their moment. */
struct why_case {
	const struct why_job *job;
	const struct why_nodes *nodes;
	const struct log_verdict *logs;
	bool logs_were_read;
	bool logs_were_cut; /* they had more messages than are kept */
	const struct named_address *addresses;
	size_t address_count;
};

struct place {
	const char *node; /* NULL if it is not known */
	char port[80];	  /* "mlx5_0:1", only a device, or empty */
	bool is_guess;	  /* by the way in which Slurm usually lays out tasks */
};

/* The ports of one start's nodes, or without a job of all nodes. */
struct resolver {
	const struct why_case *of;
	struct known_port *ports;
	size_t port_count;
	const char **rank_nodes; /* the layout's, in its order */
	size_t rank_node_count;
	struct arena arena;
};

/* `start` may be NULL. */
void resolver_open(struct resolver *resolver, const struct why_case *of, const struct job_start *start);
void resolver_close(struct resolver *resolver);

/* Slurm's name for a host that is given by its short, full or IPoIB name. NULL unless just one node fits. */
const char *resolve_host(const struct why_nodes *nodes, const char *host);

struct place resolve_reporter(const struct resolver *resolver, const struct log_evidence *evidence);
struct place resolve_peer(const struct resolver *resolver, const struct log_evidence *evidence,
			  const struct place *reporter);

/* Whether the place may be that port, which may be empty too. */
bool place_may_be(const struct place *place, const char *node, const char *port);
