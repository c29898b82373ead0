#include "check/rails.h"

#include <stdlib.h>

#include "probe/subnet.h"
#include "record/probe_cache.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/memory.h"

enum { CROSSING_FORMAT = 1, REMEMBERED_MS = 24 * 60 * 60 * 1000 };

static const struct probe_cache cache = {"rails", "crossing", CROSSING_FORMAT};

static bool remembers_failure(const struct state *state)
{
	int32_t crossing;
	int64_t stored_ms;

	return probe_cache_load(state, &cache, &crossing, sizeof(crossing), &stored_ms) &&
	       crossing == CROSSING_FAILS && clock_now_ms() - stored_ms < REMEMBERED_MS;
}

struct work {
	struct collection collection;
	struct node_facts *facts;
};

/* The lock keeps children from piling up behind the network's. */
static void read_in_child(void *context, int out)
{
	const struct work *work = context;
	struct probe_lock lock = collection_lock(&work->collection, "netlink");
	struct probe_result refusal;

	if (!probe_lock_take(&work->collection.state, &lock, &refusal))
		return;
	subnets_read(work->facts->ports, work->facts->port_count);
	for (size_t i = 0; i < work->facts->port_count; i++)
		file_write_all(out, &work->facts->ports[i].roce.reach, sizeof(struct reach_facts));
}

void rails_collect(const struct quick_run *run)
{
	struct export_inputs inputs = quick_inputs(run->check);
	struct node_facts *facts = &run->check->facts;

	if (run->request->sysroot || run->request->opens_no_device || !export_has_several_roce_rails(&inputs))
		return;

	struct work work = {run_collection(run, clock_now_ms(), run->check->settings->checks.deadline.quick_ms),
			    facts};
	struct reach_facts *answers = memory_new(facts->port_count, sizeof(*answers));
	bool has_failed = remembers_failure(&run->request->state);

	child_ask(read_in_child, &work, work.collection.deadline_ms - clock_now_ms(), answers,
		  facts->port_count * sizeof(*answers));
	for (size_t i = 0; i < facts->port_count; i++) {
		facts->ports[i].roce.reach = answers[i];
		facts->ports[i].roce.reach.has_failed_across = has_failed;
	}
	free(answers);
}

/* Only a test renews it, or the nodes would remind each other for ever. */
void quick_adopt_rail_reach(struct quick_check *check, const struct state *state, struct rail_reach reach)
{
	int32_t crossing = (int32_t)reach.crossing;

	check->rail_reach = reach;
	if (reach.was_tested && (reach.crossing == CROSSING_FAILS || remembers_failure(state)))
		probe_cache_store(state, &cache, &crossing, sizeof(crossing));
}

void quick_add_like_rails(const struct quick_check *check, struct variables *variables)
{
	struct export_inputs inputs = quick_inputs(check);

	if (check->group)
		export_like_rails(&inputs, check->rail_reach, variables);
}
