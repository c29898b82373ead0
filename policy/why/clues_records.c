/* What the nodes' records say of one start. */
#include <string.h>
#include <sys/param.h>

#include "policy/after_job.h"
#include "policy/logs/meanings.h"
#include "policy/why/clues.h"

/* A link may count this many in an hour, and still be within InfiniBand's one bit in 10^12. */
enum { TOLERATED_ERRORS_PER_HOUR = 120, HOUR_S = 3600 };

struct node_view {
	const struct why_node *node;
	const struct job_start *start;
	const struct node_check *first, *prolog, *epilog; /* each may be NULL */
	struct clues *clues;
};

static bool is_up(const struct checked_port *port)
{
	return text_equal(port->state, "Active");
}

/* Without a record from before, the epilog's finding must say that it matters. */
static bool was_up(const struct node_view *view, const char *label)
{
	const struct checked_port *port = check_find_port(view->first, label);

	if (port && (view->first == view->prolog || view->first->time <= view->start->began) &&
	    view->first != view->epilog)
		return is_up(port);
	for (size_t i = 0; view->epilog && i < view->epilog->finding_count; i++)
		if (text_equal(view->epilog->findings[i].port, label))
			return true;
	return false;
}

static bool has_failed(const struct node_view *view, const char *label)
{
	for (size_t i = view->clues->count; i-- > 0 && view->clues->items[i].place.node == view->node->name;)
		if (view->clues->items[i].start == view->start && view->clues->items[i].kind == CLUE_LINK_FAILED &&
		    place_may_be(&view->clues->items[i].place, view->node->name, label))
			return true;
	return false;
}

static struct clue *add(const struct node_view *view, const struct node_check *check, enum clue_kind kind,
			enum code code, const char *label, const char *what)
{
	const struct checked_port *port = check_find_port(view->first, label);
	struct clue clue = {kind,
			    SOURCE_RECORDS,
			    code_table[code].name,
			    view->start,
			    check->time,
			    .place.node = view->node->name,
			    .code = code,
			    .node_was_drained = check->drained || (view->epilog && view->epilog->drained)};
	char end[2 * 256 + 16] = "";

	if (!port || !port->switch_name[0])
		port = check_find_port(check, label);
	if (port && port->switch_name[0]) {
		clue.switch_name = port->switch_name;
		clue.switch_port = port->switch_port;
	}
	if (clue.switch_name && !strstr(what, clue.switch_name))
		TEXT_FORMAT(end, " (%s%s%s)", clue.switch_name, clue.switch_port[0] ? " port " : "",
			    clue.switch_port);
	TEXT_COPY(clue.place.port, label);
	return clues_add(view->clues, clue, "%s %s%s", view->node->name, what, end);
}

/* The first check under the job that found the port without its link, which the epilog may be. */
static const struct node_check *first_found_down(const struct node_view *view, const char *label)
{
	const struct node_check *first = NULL;

	for (const struct node_check *at = view->node->checks; at < view->node->checks + view->node->check_count;
	     at++) {
		const struct checked_port *port = check_find_port(at, label);
		bool is_under_job = at == view->epilog || (at != view->prolog && at->time > view->start->began &&
							   at->time < job_start_end(view->start));

		if (is_under_job && port && port->state[0] && !is_up(port) && (!first || at->time < first->time))
			first = at;
	}
	return first;
}

static void add_link_failure(const struct node_view *view, const char *label)
{
	const struct checked_port *last = check_find_port(view->epilog, label);
	const struct node_check *down = first_found_down(view, label);
	int64_t drops = last ? last->drops : 0;
	char what[400];

	if (has_failed(view, label) || (!drops && !(down && was_up(view, label))))
		return;
	if (drops > 1)
		TEXT_FORMAT(what, "%s went down %lld times", label, (long long)drops);
	else if (drops)
		TEXT_FORMAT(what, "%s went down once", label);
	else if (text_equal(check_find_port(down, label)->state, "Gone"))
		TEXT_FORMAT(what, "%s vanished", label);
	else
		TEXT_FORMAT(what, "%s went down%s", label, last && !is_up(last) ? " and stayed down" : "");
	add(view, down ? down : view->epilog, CLUE_LINK_FAILED, drops ? CODE_LINK_FLAP : CODE_PORT_DOWN, label,
	    what);
}

static bool is_judged_too_many(const struct node_check *epilog, const char *label)
{
	for (const struct checked_finding *at = epilog->findings; at < epilog->findings + epilog->finding_count;
	     at++)
		if (at->code == CODE_LINK_ERRORS && after_job_breaks_transfers(at->code, at->severity) &&
		    text_equal(at->port, label))
			return true;
	return false;
}

static void add_errors(const struct node_view *view, const struct checked_port *port)
{
	int64_t seconds = MAX(view->epilog->time - view->start->began, HOUR_S);
	char what[800];

	if (!port->errors[0])
		return;
	TEXT_FORMAT(what, "%s counted errors: %s", port->label, port->errors);
	add(view, view->epilog, CLUE_LINK_ERRORS, CODE_LINK_ERRORS, port->label, what)->is_severe =
		port->damage > seconds * TOLERATED_ERRORS_PER_HOUR / HOUR_S ||
		is_judged_too_many(view->epilog, port->label);
}

static bool was_found_at_start(const struct node_view *view, const struct checked_finding *finding)
{
	for (size_t i = 0; view->prolog && i < view->prolog->finding_count; i++)
		if (view->prolog->findings[i].code == finding->code &&
		    text_equal(view->prolog->findings[i].port, finding->port))
			return true;
	return false;
}

static void add_epilog(const struct node_view *view)
{
	const struct node_check *epilog = view->epilog;

	for (size_t i = 0; i < epilog->port_count; i++) {
		add_link_failure(view, epilog->ports[i].label);
		add_errors(view, &epilog->ports[i]);
	}
	for (const struct checked_finding *at = epilog->findings; at < epilog->findings + epilog->finding_count;
	     at++) {
		if (at->code == CODE_RDMA_IDLE)
			add(view, epilog, CLUE_RDMA_IDLE, at->code, "", at->message);
		else if ((at->code == CODE_DEVICE_STUCK || at->code == CODE_PORT_MISSING) &&
			 !was_found_at_start(view, at) && !has_failed(view, at->port))
			add(view, epilog, CLUE_LINK_FAILED, at->code, at->port, at->message);
	}
}

/* The worst finding comes first. One that only drains, as old firmware does, has stopped no transfer; a shared one
 * may be another node's. */
static void add_prolog(const struct node_view *view)
{
	const struct node_check *prolog = view->prolog;
	const struct checked_finding *worst = prolog->findings;
	char what[400];

	if (!prolog->finding_count || worst->code == CODE_COUNT ||
	    (worst->code != CODE_FABRIC_MISMATCH && (worst->severity != SEVERITY_FAIL || worst->is_shared)))
		return;
	TEXT_FORMAT(what, "%s: %s: %s",
		    prolog->stopped_job ? "kept the job from starting" : "had a fault at the start",
		    code_table[worst->code].name, worst->message);
	add(view, prolog, prolog->stopped_job ? CLUE_STOPPED : CLUE_FAULT_AT_START, worst->code, worst->port, what);
}

void clues_from_records(const struct why_case *of, const struct job_start *start, struct clues *clues)
{
	for (size_t i = 0; i < (of->job->id_count ? start->nodes.count : of->nodes->count); i++) {
		const struct why_node *node =
			of->job->id_count ? why_nodes_find(of->nodes, start->nodes.items[i]) : of->nodes->items[i];

		if (!node)
			continue;

		struct node_view view = {node,
					 start,
					 node_as_job_found_it(node, of->job, start),
					 node_prolog(node, of->job, start),
					 node_epilog(node, of->job, start),
					 clues};

		if (view.prolog)
			add_prolog(&view);
		for (size_t j = 0; view.first && j < view.first->port_count; j++)
			add_link_failure(&view, view.first->ports[j].label);
		if (view.epilog)
			add_epilog(&view);
	}
}

struct names nodes_without_epilog(const struct why_case *of, const struct job_start *start)
{
	struct names names = {0};

	for (size_t i = 0; i < start->nodes.count; i++) {
		const struct why_node *node = why_nodes_find(of->nodes, start->nodes.items[i]);

		if (!node || !node_epilog(node, of->job, start))
			names_add(&names, start->nodes.items[i]);
	}
	return names;
}

void clues_add_clean_links(const struct why_case *of, const struct job_start *start, struct clues *clues)
{
	/* Slurm lists only the nodes that are left of a job that is completing. */
	bool drops_known = start->nodes.count && !start->is_completing, errors_known = true;

	for (const struct clue *at = clues->items; at < clues->items + clues->count; at++) {
		drops_known &= at->start != start || (at->kind != CLUE_LINK_FAILED && at->kind != CLUE_STOPPED);
		drops_known &= !at->line || meanings[at->line->meaning].weight != WEIGHT_LINK;
		errors_known &= at->start != start || at->kind != CLUE_LINK_ERRORS;
	}
	for (size_t i = 0; drops_known && i < start->nodes.count; i++) {
		const struct why_node *node = why_nodes_find(of->nodes, start->nodes.items[i]);
		const struct node_check *epilog = node ? node_epilog(node, of->job, start) : NULL;
		const struct node_check *prolog = node ? node_prolog(node, of->job, start) : NULL;
		size_t links = 0;

		for (size_t j = 0; epilog && j < epilog->port_count; j++) {
			const struct checked_port *port = &epilog->ports[j],
						  *before = check_find_port(prolog, port->label);

			/* A port that had no link at either end of the job, such as a spare, is no link of it. */
			if (before && before->state[0] && !is_up(before) && !is_up(port))
				continue;
			links++;
			drops_known &= port->drops_known;
			errors_known &= port->errors_known;
		}
		drops_known &= links > 0;
	}
	/* Without Slurm, the job may have had more nodes than left records. */
	if (drops_known)
		clues_add(clues,
			  (struct clue){CLUE_LINKS_CLEAN, SOURCE_RECORDS,
					errors_known ? "links-clean" : "links-stayed-up", start,
					.code = CODE_COUNT},
			  "no link of %s dropped%s",
			  of->job->row ? "the job's nodes" : names_fold(&start->nodes, &clues->arena),
			  errors_known ? " or counted an error" : "");
}
