/* Nodes as they were seen, and the kinds that they fall into. */
#pragma once

#include "admin/policy/draft.h"
#include "policy/names.h"

/* What a node offers to jobs: the ports of one link layer, at one rate or above. */
struct profile {
	bool has_ports;
	enum link_layer link_layer;
	int count; /* active ones; 0 if there are only others */
	int rate_mbps, lanes, mtu_bytes;
	const char *subnet; /* the widest that holds their RoCE addresses; NULL where they have only their MAC's */
	bool prefers_libfabric;
};

struct member {
	const char *name;
	const char *stem;  /* the name without its digits */
	const char *model; /* of its best card, whether that is up or not */
	const char *board;
	const char *mounts;	 /* see admin/capture/mounts.h */
	const char *passed_over; /* virtual functions with an address of their own, or NULL */
	struct node_facts facts;
	struct profile profile;
	bool mtu_was_seen;
	size_t kind;
};

struct kind {
	struct profile profile;
	const char *doubt; /* why an admin should look at it, or NULL */
};

struct fleet {
	struct member *members;
	size_t count;
	struct kind *kinds;
	size_t kind_count;
	struct arena arena;
};

/* Takes over the facts' ports. The mounts must outlast the fleet. */
void fleet_add(struct fleet *fleet, const char *name, const struct node_facts *facts, const char *mounts,
	       const char *passed_over);

/* Of facts that list the virtual functions too, keeps those that outdo the physical ports. Returns whether any
 * does. */
bool keep_serving_functions(struct node_facts *facts);

/* Gives each member the kind that it ought to be, which for an outlier is not what it is. */
void fleet_classify(struct fleet *fleet);

/* Writes a group for each kind, and then names the nodes that don't pass. */
void fleet_describe(struct fleet *fleet, bool names_nodes, struct draft *draft);

/* The `firmware` key of a kind's rule: for each board, the version that most of its cards have. */
void firmware_describe(const struct fleet *fleet, size_t kind, bool may_remark, struct draft *draft);

void fleet_free(struct fleet *fleet);

bool profile_equal(const struct profile *a, const struct profile *b);
bool profile_takes(const struct profile *profile, const struct port_facts *port);

/* Too many of `all` to be faults. */
bool is_common(size_t some, size_t all);
