#include "prolog/prolog.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/contract.h"

static int64_t number_from(const char *variable, int64_t most)
{
	const char *text = getenv(variable);
	int64_t number;

	return text && text_to_number(text, 10, most, &number) ? number : NOT_KNOWN;
}

static bool is_a_sweep(void)
{
	const char *text = getenv(CONTROL_PREFIX CONTROL_LEVEL);

	return text && strcasecmp(text, LEVEL_OF_SWEEP) == 0;
}

/* The option's callback does not run for a value that came through the environment, so it may be anything. */
static enum level asked_level(void)
{
	const char *text = getenv(CONTROL_PREFIX CONTROL_LEVEL);

	for (enum level level = LEVEL_OFF; text && level_names[level]; level++)
		if (strcasecmp(text, level_names[level]) == 0)
			return level;
	return is_a_sweep() ? LEVEL_OFF : LEVEL_QUICK;
}

static void read_nodes(struct job *job)
{
	const char *text = getenv("SLURM_JOB_NODELIST") ? getenv("SLURM_JOB_NODELIST") : getenv("SLURM_NODELIST");
	int64_t allocated = number_from("SLURM_JOB_NUM_NODES", MOST_HOSTS);
	struct error ignored;
	struct hosts *listed = text ? hosts_parse(text, &ignored) : NULL;
	size_t listed_count = listed ? hosts_count(listed) : 0;

	job->nodes = listed ? strdup(text) : NULL;
	job->node_count = allocated == NOT_KNOWN ? listed_count : (size_t)allocated;
	job->list_is_partial = job->is_heterogeneous || !job->nodes || listed_count < job->node_count;
	if (listed)
		job->rank = (size_t)MAX(hosts_find(listed, job->node), 0);
	hosts_free(listed);
}

/* From a list like "72(x2),36". */
static size_t most_cpus(void)
{
	const char *at = getenv("SLURM_JOB_CPUS_PER_NODE");
	size_t most = 0;

	for (; at && *at; at += strcspn(at, ","), at += *at == ',')
		most = MAX(most, strtoul(at, NULL, 10));
	return most;
}

bool job_from_environment(struct job *job, struct error *error)
{
	const char *node = getenv("SLURMD_NODENAME"), *settings = getenv(CONTROL_PREFIX CONTROL_ENV);
	int64_t id = number_from("SLURM_JOB_ID", UINT32_MAX),
		leader_id = number_from("SLURM_HET_JOB_ID", UINT32_MAX);

	const char *partition = getenv("SLURM_JOB_PARTITION");

	*job = (struct job){0};
	if (!node || !node[0] || strchr(node, '/') || !TEXT_COPY(job->node, node) || id <= 0)
		return error_set(error, "this command is for slurmd, which sets SLURMD_NODENAME and SLURM_JOB_ID; "
					"by hand, use fabric-check check");
	job->id = (uint32_t)id;
	job->uid = (uint32_t)MAX(number_from("SLURM_JOB_UID", UINT32_MAX - 1), 0);
	job->is_heterogeneous = leader_id > 0;
	job->leader_id = job->is_heterogeneous ? (uint32_t)leader_id : job->id;
	job->restarts = (int)number_from("SLURM_JOB_RESTART_COUNT", UINT16_MAX);
	job->asked_level = asked_level();
	job->is_roots_sweep = is_a_sweep() && number_from("SLURM_JOB_UID", UINT32_MAX - 1) == 0;
	job->wants_settings = !settings || strcasecmp(settings, "off") != 0;
	job->most_cpus = most_cpus();
	TEXT_COPY(job->partition, partition ? partition : "");
	read_nodes(job);
	return true;
}
