#include "controller/installation.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "controller/config.h"
#include "controller/nodes.h"
#include "util/array.h"
#include "util/child.h"
#include "util/file.h"

enum { READ_MS = 5000, CALL_MS = 5000, MOST_CONTROLLERS = 3 };

extern slurm_conf_t slurm_conf;

#define COPY_SETTING(array, text) TEXT_COPY(array, (text) ? (text) : "")

static void read_flags(struct installation *found)
{
	static const struct {
		unsigned bit;
		const char *name;
	} flags[] = {
		{PROLOG_FLAG_ALLOC, "Alloc"},
		{PROLOG_FLAG_DEFER_BATCH, "DeferBatch"},
		{PROLOG_FLAG_CONTAIN, "Contain"},
		{PROLOG_FLAG_X11, "X11"},
		{PROLOG_FLAG_NOHOLD, "NoHold"},
		{PROLOG_FLAG_SERIAL, "Serial"},
#ifdef PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL
		{PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL, "ForceRequeueOnFail"},
#endif
#ifdef PROLOG_FLAG_RUN_IN_JOB
		{PROLOG_FLAG_RUN_IN_JOB, "RunInJob"},
#endif
	};

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (slurm_conf.prolog_flags & flags[i].bit)
			TEXT_JOIN(found->prolog_flags, ",", flags[i].name);
}

static void set_scripts(struct slurm_hook *hook, char *const *scripts, size_t count)
{
	for (size_t i = 0; i < count && i < MOST_SCRIPTS; i++)
		COPY_SETTING(hook->scripts[i], scripts[i]);
}

static bool is_at_least(int year, int month)
{
	return SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0);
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
	TEXT_COPY(found->prolog.timeout_key, is_at_least(25, 5) ? "PrologTimeout" : "PrologEpilogTimeout");
	TEXT_COPY(found->epilog.timeout_key, is_at_least(25, 5) ? "EpilogTimeout" : "PrologEpilogTimeout");
	TEXT_COPY(found->health.timeout_key, is_at_least(26, 5) ? "HealthCheckTimeout" : "");
	set_scripts(&found->health, &slurm_conf.health_check_program, 1);
	found->health_has_interval = slurm_conf.health_check_interval > 0;
	found->health_visits_idle_nodes = slurm_conf.health_check_node_state & HEALTH_CHECK_NODE_IDLE;
}

static bool controller_has(const char *parameter)
{
	return slurm_conf.slurmctld_params && strcasestr(slurm_conf.slurmctld_params, parameter);
}

static void read_jobs_and_power(struct installation *found)
{
	COPY_SETTING(found->limits_propagated, slurm_conf.propagate_rlimits);
	COPY_SETTING(found->limits_excepted, slurm_conf.propagate_rlimits_except);
	COPY_SETTING(found->job_filters, slurm_conf.job_submit_plugins);
	found->requeues_by_default = slurm_conf.job_requeue;
	found->has_step_manager = controller_has("enable_stepmgr");
	/* SuspendTime says less: a partition may have its own. */
	found->saves_power = slurm_conf.suspend_program && slurm_conf.resume_program;
	found->undrains_on_suspend = controller_has("idle_on_node_suspend");
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
	COPY_SETTING(found->states_kept_awake, slurm_conf.suspend_exc_states);
#endif
}

/* slurm_init ends the process on any error. */
static void read_in_child(void *context, int out)
{
	static struct installation found;
	const char *named = getenv("SLURM_CONF");

	(void)context;
	/* libslurm would wait a minute for it to appear. */
	if (named && access(named, R_OK) != 0)
		return;
	slurm_init(NULL);
	found.setup = config_current();
	found.release = SLURM_VERSION_NUMBER;
	TEXT_COPY(found.conf, slurm_conf.slurm_conf ? slurm_conf.slurm_conf : "slurm.conf");
	if (slurm_conf.plugstack)
		TEXT_COPY(found.plugstack, slurm_conf.plugstack);
	else
		file_beside(found.conf, "plugstack.conf", found.plugstack);
	COPY_SETTING(found.plugin_folders, slurm_conf.plugindir);
	COPY_SETTING(found.cluster, slurm_conf.cluster_name);
	read_flags(&found);
	read_hooks(&found);
	read_jobs_and_power(&found);
	file_write_all(out, &found, sizeof(found));
}

void installation_read(struct installation *installation)
{
	installation->setup.is_known = false;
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
		child_ask(ping_in_child, &i, CALL_MS, &answers, sizeof(answers));
	return answers;
}

static void measure_in_child(void *context, int out)
{
	size_t most = 0;

	(void)context;
	slurm_init(NULL);

	const partition_info_msg_t *partitions = partitions_load();

	for (size_t i = 0; partitions && i < partitions->record_count; i++)
		if (partitions->partition_array[i].total_nodes > most)
			most = partitions->partition_array[i].total_nodes;
	file_write_all(out, &most, sizeof(most));
}

size_t installation_largest_partition(void)
{
	size_t most = 0;

	child_ask(measure_in_child, NULL, CALL_MS, &most, sizeof(most));
	return most;
}

unsigned installation_parse_release(const char *text)
{
	char *end;
	unsigned long year = strtoul(text, &end, 10), month = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;

	return year && year <= UINT8_MAX && month && month <= 12 ? (unsigned)SLURM_VERSION_NUM(year, month, 0) : 0;
}

static void ask_release_in_child(void *node, int out)
{
	node_info_msg_t *nodes = NULL;

	slurm_init(NULL);
	if (slurm_load_node_single(&nodes, node, SHOW_ALL) != SLURM_SUCCESS || nodes->record_count != 1)
		return;

	const node_info_t *info = nodes->node_array;

	/* The record of a node that is away still has the version with which it last registered. */
	if (info->version && !(info->node_state & NODE_STATE_NO_RESPOND))
		file_write_all(out, &(unsigned){installation_parse_release(info->version)}, sizeof(unsigned));
}

unsigned installation_running_release(const char *node)
{
	unsigned release = 0;

	child_ask(ask_release_in_child, node, CALL_MS, &release, sizeof(release));
	return release;
}
