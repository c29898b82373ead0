/* What the prolog, the epilog and the health check share: all run as root for slurmd, and none may hang. */
#pragma once

#include "check/quick.h"
#include "controller/act.h"
#include "policy/pairs/peer_result.h"
#include "policy/post.h"
#include "record/journal.h"

/* Loads the policy, leaves the caller's environment behind, and readies the state folder, or sets no access. */
void hook_begin(const struct job *job, const char *policy_path, struct quick_check *check, struct state *state);

/* Of the margin before Slurm's limit, this much may go to the record. */
enum { HOOK_RECORD_MS = 1000 };

/*
 * Fits the policy's deadlines to Slurm's limits, sets the actor's, and returns when probing must end. Behind them
 * all stands an alarm, which ends the process.
 */
int64_t hook_arm(struct actor *actor, enum hook hook, int64_t began_ms, int64_t wanted_probes_ms);

/* To syslog, and to standard error, which the plugin passes on to slurmd's log. A job with id 0 is no job. */
void hook_log(const struct job *job, const char *line);

/* "NODE: CODE MESSAGE (and 2 more)" */
void hook_describe(const struct job *job, const struct findings *findings, char *buffer, size_t size);

struct record_request {
	enum event event;
	enum level level;
	bool drained, resumed, probation, job_stopped;
	bool would_drain, would_stop_job;      /* under mode: enforce, budget and job permitting */
	size_t own_findings;		       /* those after them are the job's; SIZE_MAX for all */
	const struct peer_result *peer_result; /* may be NULL */
	const struct record_port *growths;     /* NULL, or one for each port, with only its growths filled */
	bool growth_is_routine;		       /* so it alone does not make the record news */
	int64_t began;			       /* as in the record */
	bool is_awaited;		       /* by `why`, so that it is copied at once */
	struct journal_pattern *pattern; /* NULL, or filled if the record is written and only repeats the last */
};

/* Notes in the record what `enforce` would do about this node's own findings. `job` is NULL after one, or without.
 */
void hook_foresee(const struct quick_check *check, const struct job *job, struct record_request *to_record);

/* Remembers this node's faults, drains it if they and the mode ask for that, touches no job, and logs. */
enum drain_state hook_drain_if_due(const struct actor *actor, struct quick_check *check,
				   struct record_request *to_record);

/* After the node has acted. `seen` is its post if that was just read, or NULL. Calls Slurm only on a change. */
void hook_post(const struct actor *actor, const struct quick_check *check, const struct record_request *to_record,
	       const struct post *seen);

/* Writes the check's record, in a child, as the disk may hang. Logs a failure. */
bool hook_record(const struct job *job, const struct state *state, const struct quick_check *check,
		 const struct record_request *to_record);
