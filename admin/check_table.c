#include <stdio.h>

#include "admin/check_cables.h"
#include "admin/check_gpus.h"
#include "admin/check_view.h"
#include "admin/cli/table.h"
#include "policy/known_cables.h"

enum { FIXED_COLUMNS = 8, FINDING_INDENT = 2, FINDING_COLUMN = 11 };

static void add_number(struct table *table, int number, double scale, const char *unit)
{
	if (number == NOT_KNOWN)
		table_add(table, "-");
	else
		table_add(table, "%g%s", number / scale, unit);
}

static void add_result(struct table *table, enum probe_scope scope, const struct probe_result *result)
{
	if (scope == SCOPE_DEVICE && result->outcome == PROBE_UNSUPPORTED)
		table_add(table, "%s: %s", outcome_name(result->outcome), result->detail);
	else if (scope != SCOPE_NODE)
		table_add(table, "%s%s", outcome_name(result->outcome),
			  result->is_reused && result->outcome == PROBE_PASSED ? " (stored)" : "");
}

static void print_ports(const struct quick_check *check)
{
	const char *heads[FIXED_COLUMNS + KIND_COUNT] = {"PORT", "USE",	  "LINK", "STATE",
							 "Gb/s", "WIDTH", "MTU",  "FIRMWARE"};
	struct table table = {.columns = FIXED_COLUMNS};

	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (probe_kinds[kind].scope != SCOPE_NODE)
			heads[table.columns++] = probe_kinds[kind].title;
	putchar('\n');
	table_add_row(&table, heads);
	for (size_t i = 0; i < check->facts.port_count; i++) {
		const struct port_facts *port = &check->facts.ports[i];

		table_add(&table, "%s", port->label);
		table_add(&table, "%s", port_role_name(&check->judgement.ports[i]));
		table_add(&table, "%s", link_layer_name(port->link_layer));
		table_add(&table, "%s", port->link_known ? port_state_name(port->link.state) : "");
		add_number(&table, port->link_known ? port->link.rate_mbps : NOT_KNOWN, 1000, "");
		add_number(&table, port->link_known ? port->link.lanes : NOT_KNOWN, 1, "x");
		add_number(&table, port_mtu_bytes(port), 1, "");
		table_add(&table, "%s", port->device.firmware);
		for (size_t kind = 0; kind < KIND_COUNT; kind++)
			add_result(&table, probe_kinds[kind].scope, &port->probes[kind]);
	}
	table_print(&table);
}

static void print_finding(const char *node, const struct finding *finding)
{
	printf("\n%s %s: %s\n", severity_name(finding->severity), code_table[finding->code].name, finding->message);
	/* A policy's error is its message, and needs no saying twice. */
	if (finding->code != CODE_POLICY)
		printf("  seen:    %s\n  wanted:  %s\n", finding->observed, finding->expected);
	cable_print(&finding->cable, FINDING_INDENT, FINDING_COLUMN);
	printf("  to do:   %s\n", finding_remedy(finding));
	if (finding->port[0] || finding->code == CODE_PORT_MISSING)
		commands_print("  try:", FINDING_COLUMN, finding->code,
			       &(struct ticket_subject){node, finding->port, &finding->cable});
}

static void print_variables(const char *title, const struct variables *variables, const struct variables *settings)
{
	char line[4096];

	printf("\n%s:\n", title);
	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++) {
		TEXT_FORMAT(line, "  %s=%s", at->name, at->value);
		if (!variables_why_withheld(settings, at->name))
			puts(text_clean(line));
	}
}

static void print_settings(const struct check_view *view)
{
	const struct variables *settings = &view->settings;
	const struct group *group = view->check->group;
	char line[4096];

	print_variables("A job's environment here", &view->check->variables, settings);
	if (group && group->settings.mode < MODE_EXPORT && settings->count)
		print_variables("In mode export it would also get", settings, settings);
	for (size_t i = 0; i < settings->withheld_count; i++) {
		const struct withheld *entry = &settings->withheld[i];

		TEXT_FORMAT(line, "  %s: %s", entry->name, entry->reason);
		printf("%s%s\n", i ? "" : "\nWithheld:\n", text_clean(line));
	}
}

void check_print_table(const struct check_view *view)
{
	const struct quick_check *check = view->check;
	const struct findings *findings = &check->judgement.findings;
	const struct finding *worst = findings_worst(findings);
	char line[4096];

	/* A monitoring system shows the first line alone. */
	TEXT_FORMAT(line, "%s: %s", view->node, verdict_name(findings_verdict(findings)));
	if (worst)
		TEXT_APPEND(line, ", %s%s%s", code_table[worst->code].name, worst->port[0] ? " on " : "",
			    worst->port);
	if (check->group)
		TEXT_APPEND(line, " (group %s, mode %s)", check->group->name, mode_names[check->settings->mode]);
	puts(text_clean(line));
	if (check->facts.port_count)
		print_ports(check);
	cables_print_table(&check->facts, findings_miss_a_port(findings));
	if (view->cable_trouble.text[0])
		printf("\nCables: %s\n", view->cable_trouble.text);
	check_print_gpus(check);
	if (check->facts.dapl.provider[0])
		printf("\nDAPL entries (%s): %s\n", outcome_name(check->facts.probes[KIND_DAPL].outcome),
		       check->facts.dapl.names);
	if (check->facts.probes[KIND_LIBFABRIC].outcome != PROBE_NOT_RUN)
		printf("\nlibfabric's settings: %s\n", outcome_name(check->facts.probes[KIND_LIBFABRIC].outcome));
	for (size_t i = 0; i < findings->count; i++)
		print_finding(view->node, &findings->items[i]);
	for (size_t i = 0; i < view->not_run.count; i++)
		printf("%s  %s\n", i ? "" : "\nNot run:\n", view->not_run.items[i]);
	print_settings(view);
}
