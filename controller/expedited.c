#include "controller/expedited.h"

#include <stdlib.h>

#include "controller/job_record.h"
#include "controller/nodes.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

#ifndef EXPEDITED_REQUEUE
#define EXPEDITED_REQUEUE 0
#endif

/* Two of watch's usual rounds. */
enum { LOOKS_FOR_WATCH = 10, LOOK_AGAIN_MS = 2000 };

static bool node_is_drained(const char *node)
{
	struct slurm_nodes own = nodes_load(node, NULL);
	bool is_drained = own.count && own.items->is_drained;

	free(own.items);
	return is_drained;
}

static void ask_in_child(void *context, int out)
{
	const struct actor *actor = context;
	const struct job *job = actor->job;
	struct job_record record;

	slurm_init(NULL);
	if (!job_record_load(&record, job->id, NULL) || !(record.info->bitflags & EXPEDITED_REQUEUE))
		return;

	bool is_drained = node_is_drained(job->node);

	for (int i = 0; !is_drained && actor->policy->drain.by == DRAIN_BY_WATCH && i < LOOKS_FOR_WATCH; i++) {
		clock_sleep_ms(LOOK_AGAIN_MS);
		is_drained = node_is_drained(job->node);
	}
	file_write_all(out, &is_drained, sizeof(is_drained));
}

bool expedited_job_awaits_failure(const struct actor *actor)
{
	bool awaits = false;

	if (EXPEDITED_REQUEUE != 0)
		child_ask(ask_in_child, actor, actor->actions_end_ms - clock_now_ms(), &awaits, sizeof(awaits));
	return awaits;
}
