/*
 * The kinds of probe, in the order in which they run. To add one, add a row, and a file in check/ that defines
 * NAME_operations (see check/runner.h). The facts, the judge and the output of `fabric-check check` follow the
 * rows. Its failure only warns until the probe has passed on the node: policy/proof.h has the exceptions.
 */
#pragma once

#include "policy/finding.h"

enum probe_scope {
	SCOPE_DEVICE, /* on each active port, in the child that has its device open */
	SCOPE_PORT,   /* middleware, on each job port, with the environment that the job will get */
	SCOPE_NODE,   /* the same, once for the node */
};

struct group;

struct probe_kind {
	const char *name, *title; /* in JSON; in tables */
	enum probe_scope scope;
	enum code code; /* of a failure */
	const char *expected;
	const char *if_failed, *if_untested; /* in a finding, between the port or the title and the detail */
	bool (*is_asked_for)(const struct group *group); /* by name; NULL where a policy can't */
};

bool group_exports_dapl(const struct group *group);
bool group_names_ucx_builds(const struct group *group);

// clang-format off
#define PROBE_KINDS(row) \
	row(KIND_LOOPBACK, loopback, "LOOPBACK", SCOPE_DEVICE, CODE_VERBS_TRANSFER, "a verified loopback", \
	    " fails its loopback: ", " could not be tested: ", NULL) \
	row(KIND_DAPL, dapl, "DAPL", SCOPE_NODE, CODE_DAPL, "an entry that opens on a job port", \
	    ": ", ": ", group_exports_dapl) \
	row(KIND_UCX, ucx, "UCX", SCOPE_PORT, CODE_UCX, "bytes over an RDMA lane", \
	    " fails with ", " could not be tested with ", group_names_ucx_builds) \
	row(KIND_LIBFABRIC, libfabric, "libfabric", SCOPE_NODE, CODE_INTERNAL, "a list of what it offers", \
	    ": ", " could not be tried: ", NULL)
// clang-format on

#define KIND_INDEX(kind, ...) kind,
enum { PROBE_KINDS(KIND_INDEX) KIND_COUNT };

extern const struct probe_kind probe_kinds[KIND_COUNT];
