#include "record/resumes.h"

#include "record/probe_cache.h"

static const struct probe_cache cache = {"health", "resumes", 0};

struct resumes resumes_load(const struct state *state)
{
	struct resumes resumes = {0};
	int64_t stored_ms;

	probe_cache_load(state, &cache, &resumes, sizeof(resumes), &stored_ms);
	return resumes;
}

void resumes_store(const struct state *state, const struct resumes *resumes)
{
	probe_cache_store(state, &cache, resumes, sizeof(*resumes));
}
