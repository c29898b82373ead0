#include <stdio.h>
#include <unistd.h>

#include "admin/check_view.h"
#include "admin/commands.h"
#include "util/contract.h"

enum { MOST_NOT_RUN = 8 };

const char *port_role_name(const struct port_judgement *judged)
{
	switch (judged->standing) {
	case STANDING_UNJUDGED:
		return judged->rule ? "ignore" : "no rule";
	case STANDING_SPARE:
		return "spare";
	case STANDING_FAULTY:
		return "faulty";
	case STANDING_UNPROVEN:
		return "unproven";
	default:
		return use_names[judged->rule->use];
	}
}

const char *loopback_name(const struct port_facts *port)
{
	static const char *const names[] = {
		[LOOPBACK_NOT_RUN] = "not run",		  [LOOPBACK_PASSED] = "pass",
		[LOOPBACK_NOT_POSSIBLE] = "not possible", [LOOPBACK_OPEN_FAILED] = "fail",
		[LOOPBACK_TRANSFER_FAILED] = "fail",	  [LOOPBACK_INCONCLUSIVE] = "unknown",
	};

	return names[port->loopback.outcome];
}

/* What the policy asks for and this run did not look at, though that is no finding. */
static void list_not_run(const struct quick_check *check, bool is_capture, struct texts *not_run)
{
	bool mtu_unjudged = false, has_bandwidth = false;

	if (!check->group)
		return;
	for (size_t i = 0; i < check->facts.port_count; i++) {
		const struct port_rule *rule = check->judgement.ports[i].rule;

		if (!rule || !port_is_active(&check->facts.ports[i]))
			continue;
		mtu_unjudged |= rule->mtu_bytes != NOT_KNOWN && port_mtu_bytes(&check->facts.ports[i]) == NOT_KNOWN;
		has_bandwidth |= rule->bandwidth.amount != NOT_KNOWN || rule->bandwidth.percent >= 0;
	}
	if (is_capture)
		not_run->items[not_run->count++] = "the active probes: a capture has no device to open";
	if (mtu_unjudged)
		not_run->items[not_run->count++] = "mtu: only an open device shows it";
	if (has_bandwidth || check->settings->checks.full_from_nodes != NOT_KNOWN)
		not_run->items[not_run->count++] = "bandwidth and full_from_nodes: this version has no full check";
	if (check->policy->drain.resume.given && !check->policy->drain.resume.never)
		not_run->items[not_run->count++] = "drain.resume: this version resumes no node";
}

static bool job_nodes_are_valid(const char *list)
{
	struct error error;
	struct hosts *hosts = list ? hosts_parse(list, &error) : NULL;

	if (list && !hosts) {
		fprintf(stderr, "fabric-check: --job-nodes: %s\n", text_clean(error.text));
		return false;
	}
	hosts_free(hosts);
	return true;
}

int command_check(const struct options *options)
{
	const char *node = options_node(options), *sysroot = options->value[OPTION_SYSROOT], *not_run[MOST_NOT_RUN];
	struct quick_request request = {
		.node = node,
		.sysroot = sysroot,
		.job_nodes = options->value[OPTION_JOB_NODES],
		.state = {sysroot ? STATE_NONE : STATE_READ, STATE_DIRECTORY, node},
	};
	struct quick_check check;
	struct check_view view = {node, &check, {not_run, 0}};

	if (!job_nodes_are_valid(request.job_nodes))
		return EXIT_USAGE;
	quick_prepare(&check, options_policy(options), node);
	quick_run(&check, &request);
	quick_conclude(&check, LEVEL_QUICK);
	list_not_run(&check, sysroot != NULL, &view.not_run);
	(options->value[OPTION_JSON] ? check_print_json : check_print_table)(&view);

	enum verdict verdict = findings_verdict(&check.judgement.findings);

	quick_free(&check);
	return (int)verdict;
}
