#include "prolog/slurm/config.h"

#include <slurm/slurm.h>

#include "util/child.h"
#include "util/file.h"

enum { DEADLINE_MS = 3000 };

/* libslurm exports what slurm_init read. The public way to it, slurm_load_ctl_conf, is a controller call. */
extern slurm_conf_t slurm_conf;

/* In a child, because slurm_init ends the process on any error. */
static void read_in_child(void *context, int out)
{
	(void)context;
	slurm_init(NULL);

	bool has_alloc = slurm_conf.prolog_flags & PROLOG_FLAG_ALLOC;

	file_write_all(out, &has_alloc, sizeof(has_alloc));
}

bool config_prologs_see_whole_job(void)
{
	bool has_alloc = false;

	child_ask(read_in_child, NULL, DEADLINE_MS, &has_alloc, sizeof(has_alloc));
	return has_alloc;
}
