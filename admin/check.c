#include <unistd.h>

#include "admin/check_view.h"
#include "admin/cli/commands.h"
#include "admin/own_environment.h"
#include "check/cables.h"
#include "policy/gpudirect.h"
#include "policy/roce.h"

enum { MOST_NOT_RUN = 8 };

/* What the policy asks for and this run did not look at, though that is no finding. */
static void list_not_run(const struct quick_check *check, bool is_capture, struct texts *not_run)
{
	bool mtu_unjudged = false, has_bandwidth = false, qos_unjudged = false;

	if (!check->group)
		return;
	for (size_t i = 0; i < check->facts.port_count; i++) {
		const struct port_rule *rule = check->judgement.ports[i].rule;

		if (!rule || !port_is_active(&check->facts.ports[i]))
			continue;
		mtu_unjudged |= rule->mtu_bytes != NOT_KNOWN && port_mtu_bytes(&check->facts.ports[i]) == NOT_KNOWN;
		qos_unjudged |= is_capture && rule_asks_for_qos(rule) &&
				port_is_roce_rail(&check->facts.ports[i]) &&
				!check->facts.ports[i].roce.was_asked &&
				check->settings->severity[CODE_ROCE_QOS] != SEVERITY_IGNORE;
		has_bandwidth |= rule->bandwidth.amount != NOT_KNOWN || rule->bandwidth.percent >= 0 ||
				 rule->latency_ns != NOT_KNOWN;
	}
	if (is_capture)
		not_run->items[not_run->count++] = "the active probes: a capture has no device to open";
	if (check->group->site_checks.count && !check->site_results)
		not_run->items[not_run->count++] = "the site's checks: only root runs them, on the node itself";
	if (mtu_unjudged)
		not_run->items[not_run->count++] = "mtu: only an open device shows it";
	if (has_bandwidth)
		not_run->items[not_run->count++] = "bandwidth and latency: fabric-check pairs measures them";
	if (qos_unjudged)
		not_run->items[not_run->count++] = "pfc and trust: this capture does not show them";
	if ((not_run->items[not_run->count] = gpudirect_not_run(check->group, &check->facts, &check->judgement)))
		not_run->count++;
}

int command_check(const struct options *options)
{
	struct quick_request request = options_quick_request(options);
	const char *not_run[MOST_NOT_RUN];
	struct quick_check check;
	struct check_view view = {request.node, &check, .not_run = {not_run, 0}};

	own_environment_remove_inherited(NULL);
	quick_prepare(&check, options_policy(options), request.node);
	check.consults_last_good = !options->value[OPTION_POLICY] && !request.sysroot;
	request.site_hooks = !request.sysroot && geteuid() == 0 ? EVERY_HOOK : 0;
	quick_run(&check, &request);
	view.cable_trouble = cables_learn(&check, &request);
	variables_copy(&view.settings, &check.variables);
	quick_add_like_rails(&check, &view.settings);
	/* A capture is another machine, of which this shell says nothing. */
	if (!request.sysroot) {
		own_environment_check(&check);
		own_environment_withhold(&view.settings);
	}
	quick_conclude(&check, LEVEL_QUICK);
	list_not_run(&check, request.sysroot != NULL, &view.not_run);
	(options->value[OPTION_JSON] ? check_print_json : check_print_table)(&view);

	enum verdict verdict = findings_verdict(&check.judgement.findings);

	variables_free(&view.settings);
	quick_free(&check);
	return (int)verdict;
}
