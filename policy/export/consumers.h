/* What the consumers' files share. */
#pragma once

#include "policy/export.h"
#include "util/expectation.h"

#define AS_DECLARATION(upper, name) extern const struct consumer name##_consumer;
CONSUMERS(AS_DECLARATION)

/* A variable's value where it follows from a group and the agreement alone. A function fills in its text. */
struct group_value {
	const struct group *group;
	const struct agreement *agreement;
	const char *name;
	char text[2048];
};

/* Adds what the consumer proposes, less what would take something away. */
void export_through_gate(const struct export_inputs *inputs, const struct consumer *consumer,
			 struct variables *variables);

/* The same for one value that comes after the site's own, which stay. Returns whether it was added. */
bool export_one_through_gate(const struct export_inputs *inputs, const struct consumer *consumer, const char *name,
			     const char *value, struct variables *variables);

/* Whether any of these conditions of util/clash.h holds for the policy's `env` or the site's files. */
bool site_has_set(const struct export_inputs *inputs, const char *conditions);

/* For a list of devices. */
objection hides_an_untried_rail;

/* A user or a site that has taken UCX off RDMA, as conditions of util/clash.h. */
#define UCX_TLS_WITHOUT_RDMA "UCX_TLS<all ib rc* ud* dc* srd gga*,UCX_TLS^ib,UCX_TLS^rc ud"
#define UCX_DEVICES_WITHOUT_RDMA "UCX_NET_DEVICES<all *:* mlx*"

/* An empty text is alike in none. */
void mark_unless_alike_in_all_groups(const struct export_inputs *inputs, struct variables *variables,
				     const char *name, void (*fill)(struct group_value *));

/* Marks a list of devices as this node's own, unless the policy names the very same ports for every node. */
void mark_device_list(const struct export_inputs *inputs, struct variables *variables, const char *name);

/* Whether the policy's `fabric` keys say that a node's rails reach each other. */
enum rails { RAILS_JOINED, RAILS_UNSAID, RAILS_APART };

/* Only in a job on several nodes. */
bool is_faulty_but_moves_bytes(const struct export_inputs *inputs, size_t index);

/* Whether such a port stays in the list of a library that needs it there from `from` on. */
bool keeps_its_place(const struct export_inputs *inputs, size_t index, enum rails from);

/* Whether a job port's probe gave no answer. */
bool has_unanswered_port(const struct export_inputs *inputs);

/*
 * The first job port that gave no answer, or is faulty but moves bytes. A library may find it by itself, so the
 * node's job-wide values must be the others'.
 */
const struct port_facts *first_unnamed_port(const struct export_inputs *inputs);

/* Whether UCX may reach the job's other nodes over RDMA from here. */
bool ucx_may_have_rdma(const struct export_inputs *inputs);
