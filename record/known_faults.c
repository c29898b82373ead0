#include "record/known_faults.h"

#include <string.h>

#include "record/probe_cache.h"
#include "util/clock.h"
#include "util/hash.h"

enum { KNOWN_FAULTS_FORMAT = 1, MOST_KNOWN_FAULTS = 128 };

struct known_faults {
	size_t count;
	struct known_fault {
		uint64_t key;
		int64_t first_met_ms;
		bool is_between_nodes;
	} items[MOST_KNOWN_FAULTS];
};

/* It lies among the faults between nodes, and so is forgotten with them. */
enum { PROBATION_KEY = 0 };

static const struct probe_cache cache = {"faults", "known", KNOWN_FAULTS_FORMAT};

static void load(const struct state *state, struct known_faults *known)
{
	int64_t stored_ms;

	if (!probe_cache_load(state, &cache, known, sizeof(*known), &stored_ms))
		*known = (struct known_faults){0};
}

/* A link that goes from Down to Init and back is one fault. */
static uint64_t key_of(const struct finding *finding)
{
	const struct code_info *code = &code_table[finding->code];
	const char *name = code->traits & CODE_NO_LINK ? "no link" : code->name;

	return hash_add(hash_text(HASH_START, name), finding->port, strlen(finding->port));
}

void known_faults_mark(const struct state *state, int64_t began_ms, struct findings *findings)
{
	struct known_faults known;

	if (findings_severity(findings) < SEVERITY_FAIL)
		return;
	load(state, &known);

	size_t count_before = known.count;

	for (struct finding *at = findings->items; at < findings->items + findings->count; at++) {
		size_t i = 0;

		if (at->severity != SEVERITY_FAIL)
			continue;
		while (i < known.count && known.items[i].key != key_of(at))
			i++;
		/* What can't be remembered would be new to every job, and stop them all. */
		if (i == known.count && (i == MOST_KNOWN_FAULTS || state->access != STATE_WRITE))
			at->is_known = true;
		else if (i == known.count)
			known.items[known.count++] = (struct known_fault){
				key_of(at), clock_now_ms(), code_table[at->code].traits & CODE_BETWEEN_NODES};
		else
			at->is_known = known.items[i].first_met_ms < began_ms;
	}
	if (known.count != count_before)
		probe_cache_store(state, &cache, &known, sizeof(known));
}

static bool may_still_hold(const struct known_fault *fault, const struct findings *findings)
{
	for (const struct finding *at = findings->items; at < findings->items + findings->count; at++)
		if (key_of(at) == fault->key || code_table[at->code].severity == SEVERITY_UNKNOWN)
			return true;
	return false;
}

void known_faults_forget_absent(const struct state *state, const struct findings *findings,
				bool was_proved_with_peers)
{
	struct known_faults known;
	size_t kept = 0;

	load(state, &known);
	for (size_t i = 0; i < known.count; i++)
		if (known.items[i].is_between_nodes ? !was_proved_with_peers
						    : may_still_hold(&known.items[i], findings))
			known.items[kept++] = known.items[i];
	if (kept == known.count)
		return;
	known.count = kept;
	probe_cache_store(state, &cache, &known, sizeof(known));
}

void known_faults_begin_probation(const struct state *state)
{
	struct known_faults known;
	size_t kept = 0;

	load(state, &known);
	for (size_t i = 0; i < known.count && kept < MOST_KNOWN_FAULTS - 1; i++)
		if (!known.items[i].is_between_nodes)
			known.items[kept++] = known.items[i];
	known.items[kept] = (struct known_fault){PROBATION_KEY, clock_now_ms(), true};
	known.count = kept + 1;
	probe_cache_store(state, &cache, &known, sizeof(known));
}

enum kind { OF_NODE = 1, BETWEEN_NODES = 2, PROBATION = 4 };

static unsigned kinds_known(const struct state *state)
{
	struct known_faults known;
	unsigned kinds = 0;

	load(state, &known);
	for (const struct known_fault *at = known.items; at < known.items + known.count; at++)
		kinds |= at->key == PROBATION_KEY ? PROBATION : at->is_between_nodes ? BETWEEN_NODES : OF_NODE;
	return kinds;
}

bool known_faults_expect_peer_fault(const struct state *state)
{
	return kinds_known(state) & (BETWEEN_NODES | PROBATION);
}

bool known_faults_exist(const struct state *state)
{
	return kinds_known(state) & (OF_NODE | BETWEEN_NODES);
}

bool known_faults_has_peer_fault(const struct state *state)
{
	return kinds_known(state) & BETWEEN_NODES;
}
