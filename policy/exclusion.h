/* Whether a requeued job can do without a node that stays in service, and for how long it must. */
#pragma once

#include "policy/job_note.h"
#include "policy/policy.h"
#include "policy/slurm_node.h"

struct node_resources {
	uint64_t cpus, memory_mb;
	const char *features, *gres;
	uint64_t tmp_disk_mb, sockets, cores, threads;
};

/* Slurm won't test a job that is still completing. So a node counts if it surely serves where `own` did. */
bool node_can_stand_in(const struct node_resources *other, const struct node_resources *own,
		       const struct node_resources *needed);

bool node_is_up_for_job(const struct slurm_node *node, bool job_has_reservation);

/*
 * How long an exclusion of this node may stand, in seconds. Sound nodes may be busy for days, so it is no longer
 * than a job may wait, and it ends with its cause. `policy` may be NULL.
 */
int64_t exclusion_lifetime_s(const struct policy *policy, const struct settings *settings, bool node_has_fault);

/*
 * Adds nodes to a job's exclusion list, or takes them off, and does the same to our part of it in `note`. Returns
 * the new list for the caller to free, or NULL if `list` can't be read. `list` may be NULL. Sets `is_noted` to
 * whether the note had room.
 */
char *exclusion_edit(const char *list, const char *const *nodes, size_t count, bool adds, struct job_note *note,
		     bool *is_noted);
