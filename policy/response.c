#include "policy/response.h"

struct response response_decide(const struct settings *settings, const struct findings *findings, int64_t uptime_ms)
{
	bool is_booting = checks_take_as_booting(&settings->checks, uptime_ms);
	struct response response = {0};

	for (size_t i = 0; settings->mode == MODE_ENFORCE && i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		bool may_pass = is_booting && (code_table[finding->code].traits & CODE_NORMAL_AT_BOOT);

		if (finding->severity == SEVERITY_FAIL && !response.stop_for)
			response.stop_for = finding;
		if (finding->severity >= SEVERITY_DRAIN && !may_pass &&
		    (!response.drain_for || finding->severity > response.drain_for->severity))
			response.drain_for = finding;
	}
	return response;
}

void fault_merge(struct fault *all, const struct fault *of_node)
{
	/* Only a fault that is both may cancel an srun, so two nodes must not bring one half each. */
	all->moves_no_bytes |= of_node->moves_no_bytes && of_node->is_new;
	all->is_new |= of_node->is_new;
	all->leaves_no_port |= of_node->leaves_no_port;
	all->has_no_link |= of_node->has_no_link;
}

static bool fails_with(const struct finding *finding, unsigned trait)
{
	return finding->severity == SEVERITY_FAIL && (code_table[finding->code].traits & trait);
}

static bool port_fails_with(const struct findings *findings, const struct port_facts *port, unsigned trait)
{
	for (size_t i = 0; i < findings->count; i++)
		if (fails_with(&findings->items[i], trait) && text_equal(findings->items[i].port, port->label))
			return true;
	return false;
}

/* The ports that serve one use: jobs' own traffic, or storage. */
struct use_count {
	size_t working, with_link, moving_bytes;
};

/* Where the policy names no ports, the libraries choose among all. */
static bool carries_jobs_traffic(const struct port_rule *rule)
{
	return rule_serves_jobs(rule) || rule->is_implied;
}

static struct use_count count_ports(const struct node_facts *facts, const struct judgement *judgement,
				    bool (*serves)(const struct port_rule *))
{
	struct use_count count = {0};

	for (size_t i = 0; i < facts->port_count; i++) {
		const struct port_judgement *judged = &judgement->ports[i];
		const struct port_facts *port = &facts->ports[i];

		if (judged->status == PORT_UNJUDGED || !serves(judged->rule) || port_is_dead(port))
			continue;
		/* A port that gave no answer may well work. */
		count.working += judged->status == PORT_WORKING || judged->status == PORT_UNPROVEN;
		count.with_link += !port_fails_with(&judgement->findings, port, CODE_NO_LINK);
		count.moving_bytes += !port_fails_with(&judgement->findings, port, CODE_MOVES_NO_BYTES);
	}
	return count;
}

bool node_has_no_job_port(const struct node_facts *facts, const struct judgement *judgement)
{
	return facts->survey.outcome == PROBE_PASSED &&
	       count_ports(facts, judgement, carries_jobs_traffic).working == 0;
}

static void add_use(struct fault *fault, const struct finding *finding, struct use_count use)
{
	fault->leaves_no_port |= use.working == 0;
	fault->has_no_link |= use.with_link == 0 && fails_with(finding, CODE_NO_LINK);
}

struct response response_for_job(const struct settings *settings, const struct node_facts *facts,
				 const struct judgement *judgement, bool job_is_on_one_node)
{
	const struct findings *findings = &judgement->findings;
	struct response response = response_decide(settings, findings, facts->stack.uptime_ms);

	if (!response.stop_for)
		return response;

	struct use_count for_jobs = count_ports(facts, judgement, carries_jobs_traffic),
			 for_storage = count_ports(facts, judgement, rule_concerns_every_job);

	response.stop_for = NULL;
	for (const struct finding *at = findings->items; at < findings->items + findings->count; at++) {
		struct fault fault = {.is_new = !at->is_known};

		if (at->severity != SEVERITY_FAIL || (job_is_on_one_node && !at->concerns_every_job))
			continue;
		if (at->concerns_every_job)
			add_use(&fault, at, for_storage);
		if (!at->is_of_storage_alone) {
			fault.moves_no_bytes = for_jobs.moving_bytes == 0 && fails_with(at, CODE_MOVES_NO_BYTES);
			if (!job_is_on_one_node)
				add_use(&fault, at, for_jobs);
		}
		/* Which port would make up for it, only the site knows. */
		fault.leaves_no_port |= at->code == CODE_SITE_CHECK;
		response.concerns_job = true;
		if (!response.stop_for && (fault.is_new || fault.leaves_no_port))
			response.stop_for = at;
		fault_merge(&response.fault, &fault);
	}
	return response;
}
