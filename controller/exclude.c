#include "controller/exclude.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "controller/job_record.h"
#include "controller/nodes.h"
#include "util/clock.h"

/* Several nodes may rewrite the list at once and lose each other's names, so each looks again. */
enum { TRIES = 6, LOOK_AGAIN_MS = 100 };

static bool list_holds(const char *list, const char *name)
{
	struct error ignored;
	struct hosts *hosts = list ? hosts_parse(list, &ignored) : NULL;
	bool holds = hosts && hosts_find(hosts, name) >= 0;

	hosts_free(hosts);
	return holds;
}

static struct node_resources resources_of(const node_info_t *node)
{
	return (struct node_resources){node->cpus, node->real_memory, node->features, node->gres};
}

static struct node_resources needs_of(const slurm_job_info_t *job, uint64_t cpus)
{
	bool wants_gres = job->tres_per_job || job->tres_per_node || job->tres_per_socket || job->tres_per_task;
	uint64_t memory = job->pn_min_memory;

	return (struct node_resources){MAX(cpus, job->pn_min_cpus),
				       memory & MEM_PER_CPU ? (memory & ~MEM_PER_CPU) * cpus : memory,
				       job->features, wants_gres ? "" : NULL};
}

static bool has_index(const int32_t *ranges, uint32_t index)
{
	for (; ranges && ranges[0] != -1; ranges += 2)
		if ((int32_t)index >= ranges[0] && (int32_t)index <= ranges[1])
			return true;
	return false;
}

struct cluster {
	node_info_msg_t *nodes;
	partition_info_msg_t *partitions;
	reserve_info_msg_t *reservations;
};

static bool is_in_reservation(const struct cluster *cluster, const slurm_job_info_t *job, uint32_t index)
{
	for (uint32_t i = 0; job->resv_name && i < cluster->reservations->record_count; i++) {
		const reserve_info_t *reservation = &cluster->reservations->reservation_array[i];

		if (text_list_holds(job->resv_name, ',', reservation->name) &&
		    has_index(reservation->node_inx, index))
			return true;
	}
	return !job->resv_name;
}

/* The sizes come from the prolog: the record of a completing job counts only the nodes that it still holds. */
static bool fits_without_node(const struct cluster *cluster, const slurm_job_info_t *job,
			      const struct job *allocated, const char *node)
{
	const node_info_t *nodes = cluster->nodes->node_array, *own = NULL;
	struct node_resources needed = needs_of(job, allocated->most_cpus);

	for (uint32_t i = 0; i < cluster->nodes->record_count; i++)
		if (nodes[i].name && text_equal(nodes[i].name, node))
			own = &nodes[i];
	for (uint32_t p = 0; own && p < cluster->partitions->record_count; p++) {
		const partition_info_t *partition = &cluster->partitions->partition_array[p];
		uint32_t others = 0;

		if (!job->partition || !text_list_holds(job->partition, ',', partition->name))
			continue;
		for (uint32_t i = 0; i < cluster->nodes->record_count; i++) {
			struct node_resources offered = resources_of(&nodes[i]), lost = resources_of(own);

			others += &nodes[i] != own && has_index(partition->node_inx, i) &&
				  !has_index(job->exc_node_inx, i) && is_in_reservation(cluster, job, i) &&
				  !node_from_slurm(&nodes[i]).is_future &&
				  node_can_stand_in(&offered, &lost, &needed);
		}
		if (others > 0 && others >= allocated->node_count)
			return true;
	}
	return false;
}

static bool add_to_list(const slurm_job_info_t *job, const char *name)
{
	const char *old = job->exc_nodes ? job->exc_nodes : "";
	size_t size = strlen(old) + strlen(name) + 2;
	job_desc_msg_t update;

	job_update_begin(&update, job->job_id);
	update.exc_nodes = memory_new(size, 1);
	text_format(update.exc_nodes, size, "%s%s%s", old, old[0] ? "," : "", name);

	bool added = slurm_update_job(&update) == SLURM_SUCCESS;

	free(update.exc_nodes);
	return added;
}

static bool load_cluster(struct cluster *cluster)
{
	return cluster->reservations ||
	       (slurm_load_node(0, &cluster->nodes, SHOW_ALL | SHOW_LOCAL) == SLURM_SUCCESS &&
		slurm_load_partitions(0, &cluster->partitions, SHOW_ALL | SHOW_LOCAL) == SLURM_SUCCESS &&
		slurm_load_reservations(0, &cluster->reservations) == SLURM_SUCCESS);
}

bool exclude_node(const struct job *job, const char *node)
{
	struct cluster cluster = {0};
	struct job_record record;
	bool is_excluded = false, wrote = true;

	for (int i = 0; i < TRIES && wrote && job_record_load(&record, job->id); i++) {
		const slurm_job_info_t *info = record.info;

		is_excluded = list_holds(info->exc_nodes, node);
		wrote = !is_excluded && record.job.is_pending && !list_holds(info->req_nodes, node) &&
			load_cluster(&cluster) && fits_without_node(&cluster, info, job, node) &&
			add_to_list(info, node);
		job_record_free(&record);
		if (wrote && !job_is_on_one_node(job))
			clock_sleep_ms(LOOK_AGAIN_MS + (int64_t)(job->rank % 16) * 10);
	}
	slurm_free_reservation_info_msg(cluster.reservations);
	slurm_free_partition_info_msg(cluster.partitions);
	slurm_free_node_info_msg(cluster.nodes);
	return is_excluded;
}
