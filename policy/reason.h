/*
 * The reason that we give a node that we drain, in one line:
 *
 *     fabric: port-down mlx5_0:1 is Down/Polling, want Active; cable to leaf07 (0x0002c90300a1b2c3) port 12 (job
 * 4711)
 *
 * It is known again by its whole shape, since an admin may well begin a reason with "fabric:". The code need not be
 * one of this build's: during an upgrade, or after a rollback, another release wrote it. Slurm appends to a reason
 * when the node is rebooted or switched off, and an admin may add a ticket's number.
 */
#pragma once

#include "policy/cable.h"
#include "policy/finding.h"

enum { REASON_BYTES = 400 };

/* Job 0 is the health check. With `hides_job`, the reason says "job 0", as every user can read it. */
void reason_format(const struct finding *finding, uint32_t job_id, bool hides_job, char *buffer, size_t size);

/* When the health check last resumed the node, the latest first; 0 where it did not. */
enum { RELAPSE_WINDOW_S = 24 * 3600, MOST_RESUMES_IN_WINDOW = 2 };

struct resumes {
	int64_t times[MOST_RESUMES_IN_WINDOW];
};

/* Adds those within the window, as "; resumed 2026-03-01T14:02Z": a stateless node forgets them at a reboot. */
void reason_add_resumes(char reason[REASON_BYTES], const struct resumes *resumes, int64_t now);
struct resumes reason_resumes(const char *text);

/* Whether the fault may lie in the cable or beyond it. Only then does a reason name the switch. */
bool code_concerns_the_cable(enum code code);

/* The switch and its port, where a reason that is ours names them; each as switch_word left it. */
struct cable reason_cable(const char *text);

/* The code as it is written there, which this build may not know. */
void reason_code_name(const char *text, char *buffer, size_t size);

/* "CODE: MESSAGE", of a reason that is ours. */
void reason_describe(const char *text, char *buffer, size_t size);

struct reason {
	bool is_ours;
	bool has_admins_text; /* after ours */
	bool is_from_policy_change;
	enum code code;		       /* CODE_COUNT unless the reason is ours, and this build knows its code */
	size_t ports_gone, ports_seen; /* of port-missing, where the rule has no count; or 0 */
	char subject[80];	       /* the message's first word, which for most codes is a port or a device */
};

/* `text` may be NULL. */
struct reason reason_parse(const char *text);
bool reason_is_ours(const char *text);
enum code reason_code(const char *text);
