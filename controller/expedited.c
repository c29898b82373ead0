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

static void ask_in_child(void *context, int out)
{
	const struct job *job = context;
	struct job_record record;

	slurm_init(NULL);
	if (!job_record_load(&record, job->id, NULL) || !(record.info->bitflags & EXPEDITED_REQUEUE))
		return;

	struct slurm_nodes own = nodes_load(job->node, NULL);
	bool is_drained = own.count && own.items->is_drained;

	file_write_all(out, &is_drained, sizeof(is_drained));
	free(own.items);
}

bool expedited_job_awaits_failure(const struct actor *actor)
{
	bool awaits = false;

	if (EXPEDITED_REQUEUE != 0)
		child_ask(ask_in_child, actor->job, actor->actions_end_ms - clock_now_ms(), &awaits,
			  sizeof(awaits));
	return awaits;
}
