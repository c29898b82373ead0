/* Findings: what was seen, what was wanted, how much it matters and what to do. */
#pragma once

#include "util/text.h"

enum code {
	CODE_PORT_MISSING,
	CODE_PORT_DOWN,
	CODE_PORT_INIT,
	CODE_PORT_RATE,
	CODE_PORT_WIDTH,
	CODE_PORT_MTU,
	CODE_MODULE,
	CODE_GID,
	CODE_PKEY,
	CODE_IPOIB,
	CODE_LINK_ERRORS,
	CODE_LINK_FLAP,
	CODE_VERBS_OPEN,
	CODE_VERBS_TRANSFER,
	CODE_DEVICE_ACCESS,
	CODE_DEVICE_STUCK,
	CODE_UCX,
	CODE_DAPL,
	CODE_PEER_TRANSFER,
	CODE_PEER_BANDWIDTH,
	CODE_FIRMWARE,
	CODE_OFED,
	CODE_RDMA_CORE,
	CODE_PCIE,
	CODE_MIXED_LINK_LAYERS,
	CODE_STACK_MISMATCH,
	CODE_DAPL_STALE,
	CODE_MEMLOCK,
	CODE_USER_ENV,
	CODE_FABRIC_MISMATCH,
	CODE_PEER_MTU,
	CODE_PEER_PATH,
	CODE_POLICY,
	CODE_NO_GROUP,
	CODE_PROBE_TIMEOUT,
	CODE_PEER_ABSENT,
	CODE_INTERNAL,
	CODE_COUNT
};

/* From the least to the most serious. */
enum severity { SEVERITY_IGNORE, SEVERITY_WARN, SEVERITY_UNKNOWN, SEVERITY_DRAIN, SEVERITY_FAIL };

/* The values are the exit statuses of `fabric-check check`. */
enum verdict { VERDICT_PASS, VERDICT_WARN, VERDICT_FAIL, VERDICT_UNKNOWN };

enum code_trait {
	CODE_NEVER_DRAINS = 1 << 0,   /* a user or a neighbouring job can cause it */
	CODE_NORMAL_AT_BOOT = 1 << 1, /* a healthy node shows it while it comes up */
	CODE_BETWEEN_NODES = 1 << 2,  /* the node's own checks can't show it, nor that it is mended */
	CODE_AFTER_JOB = 1 << 3,      /* a job may leave it behind, so the epilog reports it */
};

struct code_info {
	const char *name;
	enum severity severity;
	unsigned traits;
	const char *remedy;
};

extern const struct code_info code_table[CODE_COUNT];

/* CODE_COUNT if this build has none of that name. */
enum code code_named(const char *name);

struct finding {
	enum code code;
	enum severity severity;
	char port[80]; /* empty where none applies */
	char observed[256];
	char expected[128];
	char message[512];
};

struct findings {
	struct finding *items;
	size_t count;
};

/* Adds a finding with its code's default severity. All its text is made printable. */
struct finding *findings_add(struct findings *findings, enum code code, const char *port, const char *observed,
			     const char *expected, const char *format, ...) PRINTF_LIKE(6);

/* A rule needs a fact that could not be had: neither a pass nor a fault. */
void findings_add_unknown(struct findings *findings, enum code code, const char *port, const char *fact,
			  const char *expected);

void findings_add_copy(struct findings *findings, const struct finding *finding);
void findings_append(struct findings *findings, const struct findings *more);
void findings_free(struct findings *findings);

/* The first of the most serious ones, or NULL. */
const struct finding *findings_worst(const struct findings *findings);
enum severity findings_severity(const struct findings *findings);
enum verdict findings_verdict(const struct findings *findings);

const char *finding_remedy(const struct finding *finding);
const char *severity_name(enum severity severity);
const char *verdict_name(enum verdict verdict);

enum { DESCRIPTION_BYTES = 700 };

/* "NODE: CODE MESSAGE"; `node` may be NULL. */
void finding_describe(const char *node, const struct finding *finding, char *buffer, size_t size);
