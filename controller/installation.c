#include "controller/installation.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/facts.h"
#include "util/child.h"
#include "util/file.h"

/* slurmd's limit for a health check is fixed. */
enum { READ_MS = 5000, PING_MS = 5000, MOST_CONTROLLERS = 3, HEALTH_CHECK_SECONDS = 60 };

extern slurm_conf_t slurm_conf;

static void read_flags(struct prolog_flags *flags)
{
	unsigned set = slurm_conf.prolog_flags;

	*flags = (struct prolog_flags){.alloc = set & PROLOG_FLAG_ALLOC,
				       .defer_batch = set & PROLOG_FLAG_DEFER_BATCH,
				       .no_hold = set & PROLOG_FLAG_NOHOLD,
				       .serial = set & PROLOG_FLAG_SERIAL};
	TEXT_FORMAT(flags->others, "%s%s", set & PROLOG_FLAG_CONTAIN ? ",Contain" : "",
		    set & PROLOG_FLAG_X11 ? ",X11" : "");
#ifdef PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL
	if (set & PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL)
		TEXT_APPEND(flags->others, ",ForceRequeueOnFail");
#endif
#ifdef PROLOG_FLAG_RUN_IN_JOB
	flags->run_in_job = set & PROLOG_FLAG_RUN_IN_JOB;
#endif
}

static void set_scripts(struct slurm_hook *hook, char *const *scripts, size_t count)
{
	for (size_t i = 0; i < count && i < MOST_SCRIPTS; i++)
		TEXT_COPY(hook->scripts[i], scripts[i] ? scripts[i] : "");
}

static void set_timeout(struct slurm_hook *hook, const char *key, uint16_t seconds)
{
	TEXT_COPY(hook->timeout_key, key);
	hook->timeout_s = seconds == NO_VAL16 ? NOT_KNOWN : seconds;
}

static void read_hooks(struct installation *found)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
	set_scripts(&found->prolog, slurm_conf.prolog, slurm_conf.prolog_cnt);
	set_scripts(&found->epilog, slurm_conf.epilog, slurm_conf.epilog_cnt);
#else
	set_scripts(&found->prolog, &slurm_conf.prolog, 1);
	set_scripts(&found->epilog, &slurm_conf.epilog, 1);
#endif
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
	set_timeout(&found->prolog, "PrologTimeout", slurm_conf.prolog_timeout);
	set_timeout(&found->epilog, "EpilogTimeout", slurm_conf.epilog_timeout);
#else
	set_timeout(&found->prolog, "PrologEpilogTimeout", slurm_conf.prolog_epilog_timeout);
	set_timeout(&found->epilog, "PrologEpilogTimeout", slurm_conf.prolog_epilog_timeout);
#endif
	set_scripts(&found->health, &slurm_conf.health_check_program, 1);
	found->health.timeout_s = HEALTH_CHECK_SECONDS;
	found->health_has_interval = slurm_conf.health_check_interval > 0;
	found->health_visits_idle_nodes = slurm_conf.health_check_node_state & HEALTH_CHECK_NODE_IDLE;
}

static bool names_memlock(const char *limits)
{
	return strcasestr(limits, "MEMLOCK") || strcasecmp(limits, "ALL") == 0;
}

static void read_limits(struct installation *found)
{
	const char *propagated = slurm_conf.propagate_rlimits, *excepted = slurm_conf.propagate_rlimits_except;

	TEXT_COPY(found->limits_propagated, propagated ? propagated : "ALL");
	TEXT_COPY(found->limits_excepted, excepted ? excepted : "");
	found->propagates_memlock = excepted ? !names_memlock(excepted) : names_memlock(found->limits_propagated);
}

/* slurm_init ends the process on any error. */
static void read_in_child(void *context, int out)
{
	static struct installation found = {.is_known = true};
	const char *named = getenv("SLURM_CONF");

	(void)context;
	/* libslurm would wait a minute for it to appear. */
	if (named && access(named, R_OK) != 0)
		return;
	slurm_init(NULL);
	found.release = SLURM_VERSION_NUMBER;
	TEXT_COPY(found.conf, slurm_conf.slurm_conf ? slurm_conf.slurm_conf : "slurm.conf");
	if (slurm_conf.plugstack)
		TEXT_COPY(found.plugstack, slurm_conf.plugstack);
	else
		file_beside(found.conf, "plugstack.conf", found.plugstack);
	TEXT_COPY(found.plugin_folders, slurm_conf.plugindir ? slurm_conf.plugindir : "");
	found.uses_munge = !slurm_conf.authtype || strstr(slurm_conf.authtype, "munge");
	read_flags(&found.flags);
	read_hooks(&found);
	read_limits(&found);
	file_write_all(out, &found, sizeof(found));
}

void installation_read(struct installation *installation)
{
	installation->is_known = false;
	child_ask(read_in_child, NULL, READ_MS, installation, sizeof(*installation));
}

static void ping_in_child(void *index, int out)
{
	slurm_init(NULL);

	bool answers = *(uint32_t *)index < slurm_conf.control_cnt && slurm_ping(*(int *)index) == SLURM_SUCCESS;

	file_write_all(out, &answers, sizeof(answers));
}

bool installation_controller_answers(void)
{
	bool answers = false;

	for (int i = 0; i < MOST_CONTROLLERS && !answers; i++)
		child_ask(ping_in_child, &i, PING_MS, &answers, sizeof(answers));
	return answers;
}
