/*
 * The settings that a job gets on one node. A variable that may differ between the job's nodes is marked so:
 * mpirun copies a batch script's environment to other nodes, where such a value would be wrong.
 */
#pragma once

#include "policy/agreement.h"
#include "policy/judge.h"
#include "policy/rail_reach.h"
#include "policy/variables.h"
#include "util/clash.h"
#include "util/contract.h"

struct export_inputs {
	const struct group *group;
	const struct agreement *agreement;
	const struct node_facts *facts;
	const struct judgement *judgement;
};

/* What a value would take away from a job on this node, or NULL. See policy/export/gate.c. */
typedef const char *objection(const struct export_inputs *inputs, const char *value);

/* A variable that needs more than its value. */
struct consumer_variable {
	const char *name;
	const char *yields_to; /* others' settings, as in util/clash.h; after a bare ">" comes our own value */
	objection *objects;
	const char *device_rule;    /* for a list of devices: EXPECT_PORTS or EXPECT_DEVICES */
	const char *unchecked_with; /* a variable of the user's under which we can't know what works */
};

/* A file that a library reads. A launcher gets its path, the same on every node, in place of per-node values. */
struct settings_file {
	const char *prefix, *name, *pointer, *preamble;
	size_t longest_line; /* that the library reads whole; 0 for any */
	bool points_to_folder, takes_site_values;
	bool takes_options; /* "--mca name value", not "NAME=VALUE" */
};

/* A file that the library's probe has made. A job gets its own copy, in place of `node_path` in any value. */
struct probed_file {
	const char *name, *node_path;
	const char *(*content)(const struct node_facts *facts); /* may be empty */
	const char *const *system_paths;			/* what stands in for it then; ends with NULL */
};

/* The library's own configuration, which our variables would beat. */
struct site_file {
	const char *name, *prefix; /* the second turns its names into variables' names */
	const char *folders;	   /* between blanks, relative to the root */
};

/* What keeps a library from sending between unlike rails. */
struct like_rails_setting {
	const char *name, *value;
	bool goes_by_subnet; /* and not by a port's place in the node */
};

enum consumer_trait {
	NEEDS_IP_INTERFACE = 1,
	TAKES_LOWER_MTU = 2,
	SENDS_AT_PORTS_MTU = 4, /* the smaller of both ends', and it can't be told that the path carries less */
};

/* A library that takes settings from us. All but `plan` and `variables` may be left out. */
struct consumer {
	void (*plan)(const struct export_inputs *inputs, struct variables *variables);
	void (*expect)(const struct export_inputs *inputs, struct variables *rules); /* also if not exported to */
	const struct consumer_variable *variables; /* its choice of devices first; ends with one that has no name */
	objection *objects;			   /* to each of its values */
	struct settings_file file;
	struct probed_file probed_file;
	struct site_file site_file;
	struct like_rails_setting like_rails;
	unsigned traits;

	/* With TAKES_LOWER_MTU. The first is for connections, and the one to tell people. */
	const char *mtu_variable, *datagram_mtu_variable;
	const char *users_mtu_variable; /* another spelling of the first */
};

extern const struct consumer *const consumers[CONSUMER_COUNT];

/* Whether any of the group's consumers has it. */
bool export_has_trait(const struct group *group, enum consumer_trait trait);

/* The `export` name of the first that has it, or NULL. */
const char *export_name_with_trait(const struct group *group, enum consumer_trait trait);

/* Never NULL. */
const struct consumer_variable *export_variable(const char *name);

/* Appends the conditions under which this one of `ours` gives way. */
void export_add_clashes(const struct variables *ours, const char *name, char text[CLASH_MOST_BYTES]);

/* Whether `lookup` has this one too, or a value that it clashes with. `other` is then that variable. */
bool export_clashes(const struct variables *ours, const char *name, clash_lookup *lookup, const void *context,
		    char other[CLASH_NAME_BYTES]);

/* The registry that passed last on this node. A job gets a copy of its own. */
#define NODE_DAT_CONF STATE_DIRECTORY "/dat.conf"

void export_plan(const struct export_inputs *inputs, struct variables *variables);

/* Adds only the group's `env`. Needs no facts. */
void export_site_values(const struct export_inputs *inputs, struct variables *variables);

/* Holds the job to the MTU that its pair tests found. */
void export_lower_mtu(const struct group *group, int mtu_bytes, struct variables *variables);

/* The variable that does so, for messages. */
const char *export_mtu_variable(void);

/* The MTU that these settings hold connections to, or NOT_KNOWN. */
int export_forced_mtu(const struct variables *variables);

/* Those that a job with these settings sends in, so that a test meets the same queues in the switches. */
uint8_t export_service_level(const struct variables *variables, const struct site_facts *site);
uint8_t export_traffic_class(const struct export_inputs *inputs, const struct variables *variables,
			     const struct port_facts *port, int ports_own_class);

/* In a job on several nodes. Dead ones count, while one is left. */
bool export_has_several_roce_rails(const struct export_inputs *inputs);

/* After all other settings: adds those that keep the job on like rails, where it needs them. */
void export_like_rails(const struct export_inputs *inputs, struct rail_reach reach, struct variables *variables);

/* Whether the port at this index of the facts is one that the job is given. */
bool export_has_port(const struct export_inputs *inputs, size_t index);

/* The same, with the faulty ports that must keep their place; see policy/export/rails.c. */
bool export_lists_port(const struct export_inputs *inputs, size_t index);

/* The next port that is listed: the first after NULL, and NULL after the last. */
const struct port_facts *export_next_port(const struct export_inputs *inputs, const struct port_facts *port);

/* Whether UCX may find no rail that this node shares with another of the job's. */
bool export_needs_tcp(const struct export_inputs *inputs);

/* Whether UCX may be given this port, before any trial. */
bool export_ucx_may_use(const struct export_inputs *inputs, size_t index);

/* By the site's own choice of transports. A trial would then fail on a healthy node. */
bool export_ucx_is_kept_off_rdma(const struct export_inputs *inputs);

/* For each variable that a user may set wrongly, a rule of util/expectation.h as its value. */
void export_expectations(const struct export_inputs *inputs, struct variables *rules);
