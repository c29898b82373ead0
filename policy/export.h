/*
 * The settings that a job gets on one node. A variable that may differ between the job's nodes is marked so:
 * mpirun copies a batch script's environment to other nodes, where such a value would be wrong.
 */
#pragma once

#include "policy/agreement.h"
#include "policy/judge.h"
#include "policy/variables.h"
#include "util/contract.h"

struct export_inputs {
	const struct group *group;
	const struct agreement *agreement;
	const struct node_facts *facts;
	const struct judgement *judgement;
};

/* A variable that needs more than its value. */
struct consumer_variable {
	const char *name;
	const char
		*yields_to; /* those, between commas, that it would overrule or clash with if the user set them */
	const char *device_rule;    /* for a list of devices: EXPECT_PORTS or EXPECT_DEVICES */
	const char *unchecked_with; /* a variable of the user's under which we can't know what works */
};

/* A file that a library reads. A launcher gets its path, the same on every node, in place of per-node values. */
struct settings_file {
	const char *prefix, *name, *pointer, *preamble;
	bool points_to_folder, takes_site_values;
	bool takes_options; /* "--mca name value", not "NAME=VALUE" */
};

enum consumer_trait { NEEDS_IP_INTERFACE = 1, NEEDS_OPENMPI_CONFIG = 2, TAKES_LOWER_MTU = 4 };

/* A library that takes settings from us. All but `plan` and `variables` may be left out. */
struct consumer {
	void (*plan)(const struct export_inputs *inputs, struct variables *variables);
	void (*expect)(const struct export_inputs *inputs, struct variables *rules); /* also if not exported to */
	const struct consumer_variable *variables; /* ends with one that has no name */
	struct settings_file file;
	unsigned traits;
	const char *mtu_variable; /* with TAKES_LOWER_MTU */
};

extern const struct consumer *const consumers[CONSUMER_COUNT];

/* Whether any of the group's consumers has it. */
bool export_has_trait(const struct group *group, enum consumer_trait trait);

/* Never NULL. */
const struct consumer_variable *export_variable(const char *name);

/* The registry that passed last on this node. A job gets a copy of its own. */
#define NODE_DAT_CONF STATE_DIRECTORY "/dat.conf"

void export_plan(const struct export_inputs *inputs, struct variables *variables);

/* Adds only the group's `env`. Needs no facts. */
void export_site_values(const struct export_inputs *inputs, struct variables *variables);

/* Holds the job to the MTU that its pair tests found. */
void export_lower_mtu(const struct group *group, int mtu_bytes, struct variables *variables);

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

/* For each variable that a user may set wrongly, a rule of util/expectation.h as its value. */
void export_expectations(const struct export_inputs *inputs, struct variables *rules);
