/*
 * Whether GPUs can reach the job's ports directly. "Near" is what NCCL asks before it uses GPUDirect RDMA: below
 * one PCIe switch or tree of switches, or on Grace at the same processor.
 */
#pragma once

#include "policy/judge.h"

/* From the nearest to the farthest. */
enum gpu_distance { DISTANCE_SWITCH, DISTANCE_PROCESSOR, DISTANCE_SOCKETS, DISTANCE_UNKNOWN };

struct gpu_path {
	const struct port_facts *port; /* the nearest job port; NULL if no such port's place is known */
	enum gpu_distance distance;
	bool is_near;
	char acs_bridge[32]; /* the first on the way that sends traffic up to the processor */
	bool is_acs_unread;
};

/* One for each of facts->gpus. GPUs that have a choice get different ports. */
void gpu_paths_find(const struct group *group, const struct node_facts *facts, const struct judgement *judgement,
		    struct gpu_path paths[MOST_GPUS]);

/* NULL where it is not known. */
const char *gpu_distance_name(enum gpu_distance distance);

/* After the ports have been judged. */
void gpudirect_check(const struct group *group, const struct node_facts *facts, const struct judgement *judgement,
		     struct findings *findings);

/* What a group with `gpudirect` asks and these facts can't tell, though that is no finding; or NULL. */
const char *gpudirect_not_run(const struct group *group, const struct node_facts *facts,
			      const struct judgement *judgement);
