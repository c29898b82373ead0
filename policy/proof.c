#include "policy/proof.h"

#include <string.h>

#include "policy/adapter.h"

enum { LINE_BYTES = 96 };

/* One kind's result on one port, or on the node. */
struct run {
	size_t kind;
	const struct port_facts *port;
	const struct probe_result *result;
};

bool group_exports_dapl(const struct group *group)
{
	return group->consumers & BIT(CONSUMER_DAPL);
}

bool group_names_ucx_builds(const struct group *group)
{
	return group->ucx.libraries.count > 0;
}

static size_t count_runs(const struct node_facts *facts)
{
	return (facts->port_count + 1) * KIND_COUNT;
}

static struct run run_at(const struct node_facts *facts, size_t index)
{
	size_t kind = index % KIND_COUNT, at = index / KIND_COUNT;
	const struct port_facts *port = at < facts->port_count ? &facts->ports[at] : NULL;

	return (struct run){kind, port, &(port ? port->probes : facts->probes)[kind]};
}

static void name_pass(struct run run, char line[LINE_BYTES])
{
	text_copy(line, LINE_BYTES, probe_kinds[run.kind].name);
	if (run.port)
		text_append(line, LINE_BYTES, " %s %s", device_family(&run.port->device),
			    link_layer_name(run.port->link_layer));
	text_clean(line);
}

static bool add_line(struct passes *passes, const char *line)
{
	return line[0] && !text_list_holds(passes->lines, '\n', line) &&
	       strlen(passes->lines) + strlen(line) + 1 < sizeof(passes->lines) &&
	       TEXT_APPEND(passes->lines, "%s\n", line);
}

bool passes_merge(struct passes *passes, const struct passes *more)
{
	char line[LINE_BYTES];
	bool is_any_new = false;

	for (const char *rest = more->lines; text_next_item(&rest, '\n', line, sizeof(line));)
		is_any_new |= add_line(passes, line);
	return is_any_new;
}

static bool is_known_to_work(struct run run)
{
	return run.port && (adapter_of(&run.port->device)->works_with & BIT(run.kind));
}

static bool depends_on_passes(const struct group *group, struct run run)
{
	const struct probe_kind *kind = &probe_kinds[run.kind];

	if (run.result->outcome != PROBE_FAILED || run.result->weight == WEIGHT_CONCLUSIVE ||
	    (kind->is_asked_for && kind->is_asked_for(group)))
		return false;
	return run.result->weight == WEIGHT_NOT_EQUIPPED || !is_known_to_work(run);
}

bool proof_needs_passes(const struct group *group, const struct node_facts *facts)
{
	for (size_t i = 0; i < count_runs(facts); i++)
		if (depends_on_passes(group, run_at(facts, i)))
			return true;
	return false;
}

static void add_pass(struct passes *passes, struct run run)
{
	char line[LINE_BYTES];

	if (run.result->outcome != PROBE_PASSED)
		return;
	name_pass(run, line);
	add_line(passes, line);
}

struct passes proof_new_passes(const struct node_facts *facts)
{
	struct passes passes = {""};

	for (size_t i = 0; i < count_runs(facts); i++) {
		struct run run = run_at(facts, i);

		/* A library may lose its RDMA part on any adapter. */
		if (!run.result->is_reused &&
		    (probe_kinds[run.kind].scope != SCOPE_DEVICE || !is_known_to_work(run)))
			add_pass(&passes, run);
	}
	return passes;
}

void proof_weigh(const struct group *group, const struct passes *earlier, struct node_facts *facts)
{
	struct passes passes = *earlier;
	char line[LINE_BYTES];

	for (size_t i = 0; i < count_runs(facts); i++)
		add_pass(&passes, run_at(facts, i));
	for (size_t i = 0; i < count_runs(facts); i++) {
		struct run run = run_at(facts, i);
		struct probe_result *result = (struct probe_result *)run.result;

		name_pass(run, line);
		if (depends_on_passes(group, run) && !text_list_holds(passes.lines, '\n', line)) {
			result->outcome = PROBE_UNSUPPORTED;
			result->has_never_passed = true;
		}
	}
}
