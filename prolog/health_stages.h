/* What the health check's stages share. */
#pragma once

#include "prolog/health.h"
#include "prolog/hook.h"

struct health {
	const struct health_request *request;
	struct job job;
	struct state state;
	struct actor actor;
	int64_t probes_end_ms;
	struct quick_check check;
	struct slurm_node status;
	struct post post;
	bool has_status;
	bool pass_shows_nothing; /* of the fault that the node is drained for */
	struct record_request to_record;
	char line[1024];
};

#define conclude(health, verdict, ...) (TEXT_FORMAT((health)->line, __VA_ARGS__), (verdict))

/* For a node that we drained, after its check. Resumes it if the rules allow, and says why not. */
enum verdict resume_if_due(struct health *health);
