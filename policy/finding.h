/* Findings: what was seen, what was wanted, how much it matters and what to do. */
#pragma once

#include "policy/cable.h"
#include "util/text.h"

enum code {
#define CODE(constant, ...) constant,
#include "policy/codes.h"
#undef CODE
	CODE_COUNT
};

/* From the least to the most serious. */
enum severity { SEVERITY_IGNORE, SEVERITY_WARN, SEVERITY_UNKNOWN, SEVERITY_DRAIN, SEVERITY_FAIL };

/* The values are the exit statuses of `fabric-check check`. */
enum verdict { VERDICT_PASS, VERDICT_WARN, VERDICT_FAIL, VERDICT_UNKNOWN };

enum code_trait {
	CODE_NEVER_DRAINS = 1 << 0,   /* a user, a neighbouring job or a sound setup can cause it */
	CODE_NORMAL_AT_BOOT = 1 << 1, /* a healthy node shows it while it comes up */
	CODE_BETWEEN_NODES = 1 << 2,  /* the node's own checks can't show it, nor that it is mended */
	CODE_AFTER_JOB = 1 << 3,      /* a job may leave it behind, so the epilog reports it */
	CODE_NO_LINK = 1 << 4,	      /* plainly so, where no mistake of ours is likely */
	CODE_MOVES_NO_BYTES = 1 << 5, /* there is no link, or a transfer failed */
};

struct code_info {
	const char *name;
	enum severity severity;
	unsigned traits;
	const char *meaning; /* in Markdown, as docs/reference/findings.md shows it */
	const char *causes, *remedy;
	const char *commands_to_try[3];
};

extern const struct code_info code_table[CODE_COUNT];

/* CODE_COUNT if this build has none of that name. */
enum code code_named(const char *name);

/* In the message of a finding that the node's last good policy would not have made. */
#define POLICY_CHANGED "the policy changed"

/* In the messages of findings that have a remedy of their own. */
#define NEVER_PASSED "it has never passed on this node"
#define NEWER_THAN_RULE "newer than the rule"

struct finding {
	enum code code;
	enum severity severity;
	char port[80]; /* empty where none applies */
	char observed[256];
	char expected[128];
	char message[512];
	bool concerns_every_job;  /* its rule has use: health or both; otherwise only jobs on several nodes */
	bool is_of_storage_alone; /* use: health */
	bool is_known;		  /* the node has met it before */
	struct cable cable;	  /* of its port; never in the message, which stays the same when a cable moves */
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
enum verdict severity_verdict(enum severity severity);
const char *severity_name(enum severity severity);
const char *verdict_name(enum verdict verdict);

enum { DESCRIPTION_BYTES = 700 };

/* "NODE: CODE: MESSAGE"; `node` may be NULL. */
void finding_describe(const char *node, const struct finding *finding, char *buffer, size_t size);

/* Where the code stands in such a text, with or without its colon. NULL if this build knows none there. */
const char *description_find_code(const char *description);
