#include "policy/gpudirect.h"

#include <string.h>
#include <strings.h>

#include "policy/adapter.h"

/* A faulty one counts too: it has a finding of its own, and its GPU is not in the wrong slot. */
static bool is_job_port(const struct port_judgement *judged)
{
	return judged->status > PORT_SPARE && rule_serves_jobs(judged->rule);
}

static int shared_parts(const char *a, const char *b, bool *shares_bridge)
{
	char ours[64], theirs[64];
	int count = 0;

	*shares_bridge = false;
	while (text_next_item(&a, '/', ours, sizeof(ours)) && text_next_item(&b, '/', theirs, sizeof(theirs)) &&
	       text_equal(ours, theirs)) {
		*shares_bridge = strchr(ours, '.') && strchr(ours, ':');
		count++;
	}
	return count;
}

static enum gpu_distance distance_between(const struct pci_place *a, const struct pci_place *b, int *shared)
{
	bool shares_bridge;

	*shared = shared_parts(a->path, b->path, &shares_bridge);
	if (shares_bridge)
		return DISTANCE_SWITCH;
	/* A machine with one socket names no NUMA node. */
	return a->numa_node != NOT_KNOWN && b->numa_node != NOT_KNOWN && a->numa_node != b->numa_node
		       ? DISTANCE_SOCKETS
		       : DISTANCE_PROCESSOR;
}

/* A site whose machines have no switches tells NCCL to go farther, by name or by its old numbers. */
static enum gpu_distance farthest_in_use(const struct group *group, const struct gpu *gpu)
{
	for (size_t i = 0; i < group->env.count; i++) {
		const char *level = group->env.items[i].value;

		if (!level || !text_equal(group->env.items[i].name, "NCCL_NET_GDR_LEVEL"))
			continue;
		if (strcasecmp(level, "SYS") == 0 || (level[0] >= '4' && level[0] <= '9'))
			return DISTANCE_SOCKETS;
		if (strcasecmp(level, "PHB") == 0 || level[0] == '3')
			return DISTANCE_PROCESSOR;
	}
	return gpu->is_on_grace ? DISTANCE_PROCESSOR : DISTANCE_SWITCH;
}

/* Like the kernel's p2pdma.c: each bridge from the function up to the one that both ends share. */
static void find_acs(const struct pci_place *place, int shared, struct gpu_path *path)
{
	const char *rest = place->path;
	char part[sizeof(path->acs_bridge)];

	for (int level = 0; level < MOST_PCI_LEVELS && text_next_item(&rest, '/', part, sizeof(part)); level++) {
		if (level < shared - 1)
			continue;
		path->is_acs_unread |= (place->acs_unread & BIT(level)) != 0;
		if ((place->acs_redirects & BIT(level)) && !path->acs_bridge[0])
			TEXT_COPY(path->acs_bridge, part);
	}
}

static int times_taken(const struct gpu_path *paths, size_t count, const struct port_facts *port)
{
	int times = 0;

	for (size_t i = 0; i < count; i++)
		times += paths[i].port == port;
	return times;
}

static void find_path(const struct node_facts *facts, const struct judgement *judgement, struct gpu_path *paths,
		      size_t index)
{
	const struct gpu *gpu = &facts->gpus.items[index];
	struct gpu_path *path = &paths[index];
	int best_shared = 0, best_burden = 0;

	*path = (struct gpu_path){.distance = DISTANCE_UNKNOWN};
	for (size_t i = 0; i < facts->port_count && gpu->place.path[0]; i++) {
		const struct port_facts *port = &facts->ports[i];

		if (!is_job_port(&judgement->ports[i]) || !port->place.path[0])
			continue;

		int shared, burden = times_taken(paths, index, port) +
				     (judgement->ports[i].status == PORT_WORKING ? 0 : MOST_GPUS);
		enum gpu_distance distance = distance_between(&gpu->place, &port->place, &shared);

		if (distance != path->distance ? distance > path->distance
		    : shared != best_shared    ? shared < best_shared
					       : burden >= best_burden)
			continue;
		*path = (struct gpu_path){port, .distance = distance};
		best_shared = shared;
		best_burden = burden;
	}
	if (path->distance == DISTANCE_SWITCH) {
		find_acs(&gpu->place, best_shared, path);
		find_acs(&path->port->place, best_shared, path);
	}
}

void gpu_paths_find(const struct group *group, const struct node_facts *facts, const struct judgement *judgement,
		    struct gpu_path paths[MOST_GPUS])
{
	for (size_t i = 0; i < facts->gpus.count; i++) {
		find_path(facts, judgement, paths, i);
		/* A hypervisor's tree can show that they are near, but not that they are far. */
		if (facts->gpus.is_guest && paths[i].distance != DISTANCE_SWITCH)
			paths[i] = (struct gpu_path){.distance = DISTANCE_UNKNOWN};
		paths[i].is_near = paths[i].distance <= farthest_in_use(group, &facts->gpus.items[i]);
	}
}

const char *gpu_distance_name(enum gpu_distance distance)
{
	static const char *const names[] = {"switch", "processor", "sockets", NULL};

	return names[distance];
}

static bool needs_dmabuf(const struct gpu_facts *gpus)
{
	for (size_t i = 0; i < gpus->count; i++)
		if (gpus->items[i].is_nvidia)
			return !gpus->has_peer_memory;
	return false;
}

/* The first job port that depends on dma-buf and gave this answer; with NULL for it, any answer. */
static const struct port_facts *dmabuf_port(const struct node_facts *facts, const struct judgement *judgement,
					    const enum dmabuf_support *answer)
{
	for (size_t i = 0; i < facts->port_count && needs_dmabuf(&facts->gpus); i++) {
		const struct port_facts *port = &facts->ports[i];

		/* Amazon's build of the EFA driver has a third way, which shows in neither. */
		if (is_job_port(&judgement->ports[i]) && port_is_active(port) &&
		    !adapter_of(&port->device)->has_srd && (!answer || port->dmabuf == *answer))
			return port;
	}
	return NULL;
}

static void check_memory(const struct node_facts *facts, const struct judgement *judgement,
			 struct findings *findings)
{
	static const char wanted[] = "peer memory or dma-buf";
	const struct port_facts *port;

	if (facts->gpus.nvidia_is_proprietary && dmabuf_port(facts, judgement, NULL))
		findings_add(findings, CODE_GPUDIRECT, NULL, "neither", wanted,
			     "nvidia_peermem is not loaded, and NVIDIA's proprietary kernel module has no dma-buf");
	else if ((port = dmabuf_port(facts, judgement, &(enum dmabuf_support){DMABUF_NO})))
		findings_add(findings, CODE_GPUDIRECT, NULL, "neither", wanted,
			     "nvidia_peermem is not loaded, and the driver or the library of %s has no dma-buf",
			     port->label);
	else if ((port = dmabuf_port(facts, judgement, &(enum dmabuf_support){DMABUF_UNKNOWN})))
		findings_add_unknown(findings, CODE_GPUDIRECT, port->label, "support for dma-buf", wanted);
}

/* GPUs with one fault make one finding, which names the first. */
struct affected {
	size_t count, first;
	char others[48];
};

static void note(struct affected *affected, bool holds, size_t index)
{
	if (!holds)
		return;
	if (affected->count++ == 0)
		affected->first = index;
	else
		TEXT_FORMAT(affected->others, "; likewise %zu more GPU%s", affected->count - 1,
			    plural(affected->count - 1));
}

static bool shows_every_job_port(const struct node_facts *facts, const struct judgement *judgement)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (is_job_port(&judgement->ports[i]) && !facts->ports[i].place.path[0])
			return false;
	return true;
}

void gpudirect_check(const struct group *group, const struct node_facts *facts, const struct judgement *judgement,
		     struct findings *findings)
{
	const struct gpu *gpus = facts->gpus.items;
	struct affected far = {0}, redirected = {0}, translated = {0};
	struct gpu_path paths[MOST_GPUS];

	if (!group->gpudirect)
		return;
	check_memory(facts, judgement, findings);
	gpu_paths_find(group, facts, judgement, paths);
	for (size_t i = 0; i < facts->gpus.count; i++) {
		if (!paths[i].port)
			continue;

		/* Guests and Grace need both ACS and the IOMMU. */
		bool is_judged = paths[i].is_near && !facts->gpus.is_guest && !gpus[i].is_on_grace;

		note(&far, !paths[i].is_near && shows_every_job_port(facts, judgement), i);
		note(&redirected, is_judged && paths[i].acs_bridge[0], i);
		note(&translated,
		     is_judged && (gpus[i].place.iommu_translates || paths[i].port->place.iommu_translates), i);
	}
	if (far.count) {
		const char *way = paths[far.first].distance == DISTANCE_SOCKETS ? "on another NUMA node"
										: "beyond the processor";

		findings_add(findings, CODE_GPUDIRECT, NULL, way, "a job port near each GPU",
			     "the job port nearest to GPU %s, %s, is %s%s", gpus[far.first].pci,
			     paths[far.first].port->label, way, far.others);
	}
	if (redirected.count)
		findings_add(findings, CODE_GPUDIRECT_PATH, NULL, "ACS redirects", "a direct path",
			     "ACS on bridge %s sends traffic between GPU %s and %s through the processor%s",
			     paths[redirected.first].acs_bridge, gpus[redirected.first].pci,
			     paths[redirected.first].port->label, redirected.others);
	if (translated.count)
		findings_add(findings, CODE_GPUDIRECT_PATH, NULL, "the IOMMU translates", "a direct path",
			     "the IOMMU translates addresses between GPU %s and %s%s", gpus[translated.first].pci,
			     paths[translated.first].port->label, translated.others);
}

const char *gpudirect_not_run(const struct group *group, const struct node_facts *facts,
			      const struct judgement *judgement)
{
	struct gpu_path paths[MOST_GPUS];

	if (!group->gpudirect || facts->survey.outcome != PROBE_PASSED)
		return NULL;
	if (facts->gpus.count == 0)
		return "gpudirect: no GPU is bound to nvidia or amdgpu";
	gpu_paths_find(group, facts, judgement, paths);
	for (size_t i = 0; i < facts->gpus.count; i++)
		if (paths[i].is_acs_unread)
			return "gpudirect: only root can read ACS";
	if (!facts->gpus.nvidia_is_proprietary &&
	    dmabuf_port(facts, judgement, &(enum dmabuf_support){DMABUF_NOT_ASKED}))
		return "gpudirect: only an open device shows dma-buf";
	return NULL;
}
