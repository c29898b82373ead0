#include "controller/stand_ins.h"

#include <stdlib.h>
#include <sys/param.h>

#include "controller/call.h"
#include "controller/nodes.h"
#include "policy/exclusion.h"

/* A large job's other nodes were up a moment ago, and are not read. */
enum { MOST_LOADS = 64, MOST_OWN_NODES_READ = 16 };

struct search {
	const slurm_job_info_t *job;
	const struct job *allocated;
	const char *node;
	struct node_resources lost, needed;
	struct hosts *own, *excluded, *reserved; /* the last is NULL without a reservation */
	size_t loads;
};

static struct hosts *hosts_or_none(const char *text)
{
	struct error ignored;
	struct hosts *hosts = text ? hosts_parse(text, &ignored) : NULL;

	return hosts ? hosts : hosts_parse("", &ignored);
}

static struct node_resources resources_of(const node_info_t *node)
{
	return (struct node_resources){node->cpus,     node->real_memory, node->features, node->gres,
				       node->tmp_disk, node->sockets,	  node->cores,	  node->threads};
}

static uint64_t if_given(uint16_t count)
{
	return count >= NO_VAL16 ? 0 : count;
}

static struct node_resources needs_of(const slurm_job_info_t *job, uint64_t cpus)
{
	bool wants_gres = job->tres_per_job || job->tres_per_node || job->tres_per_socket || job->tres_per_task;
	uint64_t memory = job->pn_min_memory;

	return (struct node_resources){MAX(cpus, job->pn_min_cpus),
				       memory & MEM_PER_CPU ? (memory & ~MEM_PER_CPU) * cpus : memory,
				       job->features,
				       wants_gres ? "" : NULL,
				       job->pn_min_tmp_disk,
				       if_given(job->sockets_per_node),
				       if_given(job->cores_per_socket),
				       if_given(job->threads_per_core)};
}

static struct hosts *reserved_nodes(const char *names)
{
	reserve_info_msg_t *all = NULL;
	const char *nodes = NULL;

	if (call_succeeded(slurm_load_reservations(0, &all), "load the reservations"))
		for (uint32_t i = 0; i < all->record_count && !nodes; i++)
			if (text_list_holds(names, ',', all->reservation_array[i].name))
				nodes = all->reservation_array[i].node_list;

	struct hosts *hosts = hosts_or_none(nodes);

	slurm_free_reservation_info_msg(all);
	return hosts;
}

static bool stands_in(struct search *search, const char *name)
{
	node_info_msg_t *message = search->loads++ < MOST_LOADS ? node_load_info(name) : NULL;
	bool serves = message && message->record_count == 1;

	if (serves) {
		struct slurm_node node = node_from_slurm(message->node_array);
		struct node_resources offered = resources_of(message->node_array);

		serves = node_is_up_for_job(&node, search->reserved) &&
			 node_can_stand_in(&offered, &search->lost, &search->needed);
	}
	slurm_free_node_info_msg(message);
	return serves;
}

static bool partition_has_enough(struct search *search, const char *list)
{
	struct hosts *nodes = hosts_or_none(list);
	size_t wanted = MAX(search->allocated->node_count, 1), found = 0, count = 0;
	struct arena arena = {0};
	const char **others = arena_new(&arena, hosts_count(nodes) + 1, sizeof(*others));
	char name[LONGEST_NODE_NAME];

	while (hosts_shift(nodes, name, sizeof(name))) {
		if (text_equal(name, search->node) || hosts_find(search->excluded, name) >= 0 ||
		    (search->reserved && hosts_find(search->reserved, name) < 0))
			continue;
		if (hosts_find(search->own, name) < 0)
			others[count++] = arena_text(&arena, name);
		else
			found += wanted > MOST_OWN_NODES_READ || stands_in(search, name);
	}
	/* Neighbours are alike, and fail alike, so the others are taken from all over the list. */
	for (size_t step = count / MOST_LOADS + 1, i = search->job->job_id % step; i < count && found < wanted;
	     i += step)
		found += stands_in(search, others[i]);
	arena_free(&arena);
	hosts_free(nodes);
	return found >= wanted;
}

/* Slurm holds a job whose demands no nodes meet, and we can't count those that lie in a row. */
static bool can_be_counted(const slurm_job_info_t *job, size_t node_count)
{
	return job->partition && !(job->contiguous && node_count > 1);
}

bool job_has_stand_ins(const slurm_job_info_t *job, const struct job *allocated, const char *node)
{
	node_info_msg_t *lost = can_be_counted(job, allocated->node_count) ? node_load_info(node) : NULL;
	partition_info_msg_t *partitions = lost && lost->record_count == 1 ? partitions_load() : NULL;
	bool has_enough = false;

	if (partitions) {
		struct search search = {job,
					allocated,
					node,
					resources_of(lost->node_array),
					needs_of(job, allocated->most_cpus),
					hosts_or_none(allocated->nodes),
					hosts_or_none(job->exc_nodes),
					job->resv_name ? reserved_nodes(job->resv_name) : NULL,
					0};

		for (uint32_t i = 0; i < partitions->record_count && !has_enough; i++)
			has_enough = text_list_holds(job->partition, ',', partitions->partition_array[i].name) &&
				     partition_has_enough(&search, partitions->partition_array[i].nodes);
		hosts_free(search.own);
		hosts_free(search.excluded);
		hosts_free(search.reserved);
	}
	slurm_free_partition_info_msg(partitions);
	slurm_free_node_info_msg(lost);
	return has_enough;
}

static bool is_sound_stand_in(const struct cluster *cluster, const struct search *search, int record)
{
	int place = (uint32_t)record < cluster->message->record_count ? cluster->places[record] : NOT_KNOWN;

	if (place == NOT_KNOWN ||
	    (post_is_live(&cluster->posts[place]) &&
	     (cluster->posts[place].severity == SEVERITY_FAIL || cluster->posts[place].job_count)))
		return false;

	const struct slurm_node *node = &cluster->fleet.nodes.items[place];
	struct node_resources offered = resources_of(&cluster->message->node_array[record]);

	return node_is_up_for_job(node, search->reserved) &&
	       node_can_stand_in(&offered, &search->lost, &search->needed) &&
	       hosts_find(search->excluded, node->name) < 0 &&
	       (!search->reserved || hosts_find(search->reserved, node->name) >= 0);
}

bool job_has_stand_ins_in(const struct cluster *cluster, const partition_info_msg_t *partitions,
			  const slurm_job_info_t *job, const char *node)
{
	const node_info_t *lost = cluster->message->node_array, *end = lost + cluster->message->record_count;
	size_t wanted = MAX(job->num_nodes, 1), found = 0;

	while (lost < end && !(lost->name && text_equal(lost->name, node)))
		lost++;
	if (lost == end || !can_be_counted(job, wanted))
		return false;

	struct search search = {.lost = resources_of(lost),
				.needed = needs_of(job, (job->num_cpus + wanted - 1) / wanted),
				.excluded = hosts_or_none(job->exc_nodes),
				.reserved = job->resv_name ? reserved_nodes(job->resv_name) : NULL};

	for (uint32_t i = 0; i < partitions->record_count && found < wanted; i++) {
		const partition_info_t *partition = &partitions->partition_array[i];
		const int32_t *range =
			text_list_holds(job->partition, ',', partition->name) ? partition->node_inx : NULL;

		for (found = 0; range && range[0] >= 0 && found < wanted; range += 2)
			for (int record = range[0]; record <= range[1] && found < wanted; record++)
				found += is_sound_stand_in(cluster, &search, record);
	}
	hosts_free(search.excluded);
	hosts_free(search.reserved);
	return found >= wanted;
}
