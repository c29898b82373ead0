#include <stdio.h>
#include <string.h>
#include <time.h>

#include "admin/check_cables.h"
#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/explain_found.h"

enum { TICKET_INDENT = 2, TEXT_COLUMN = 10 };

/* Without its backticks, and with only the words of its links. */
static void print_meaning(enum code code)
{
	for (const char *at = code_table[code].meaning; *at; at++) {
		if (text_starts(at, "](") && strchr(at, ')'))
			at = strchr(at, ')');
		else if (*at != '`' && *at != '[')
			putchar(*at);
	}
	putchar('\n');
}

static void print_found(const struct found *found)
{
	char date[32] = "";
	struct tm utc;

	if (gmtime_r(&(time_t){found->time}, &utc))
		strftime(date, sizeof(date), "%Y-%m-%d %H:%M UTC", &utc);
	printf("\nLast found on %s at %s: %s\n", found->node, date, found->message);
	cable_print(&found->cable, TICKET_INDENT, TEXT_COLUMN);
}

static int explain(const struct options *options, enum code code)
{
	static const char *const effects[] = {
		[SEVERITY_WARN] = "the node stays, and the job runs with a warning",
		[SEVERITY_UNKNOWN] = "the node stays, and the job runs with a warning",
		[SEVERITY_DRAIN] = "the node is drained, and the job runs with a warning",
		[SEVERITY_FAIL] = "the node is drained, and the job is requeued",
	};
	const struct code_info *info = &code_table[code];
	struct found found;
	struct error error;

	if (!found_last(options, code, &found, &error))
		return complain("%s", error.text);
	printf("%s: ", info->name);
	print_meaning(code);
	printf("\nDefault:  %s: %s.\n", severity_name(info->severity), effects[info->severity]);
	if (info->traits & CODE_NORMAL_AT_BOOT)
		puts("          Within checks.boot_grace of a boot it drains nothing.");
	if (info->traits & CODE_NEVER_DRAINS)
		puts("          No policy can make it drain a node.");
	printf("Causes:   %s\nRemedy:   %s\n", info->causes, info->remedy);
	commands_print("Try:", TEXT_COLUMN, code, &(struct ticket_subject){found.node, found.port, &found.cable});
	if (found.time)
		print_found(&found);
	else if (options->value[OPTION_NODE] || options->value[OPTION_RECORDS])
		puts("\nThe node's records do not hold it.");
	return 0;
}

int command_explain(const struct options *options)
{
	struct suggestion suggestion = {.word = options->operand};

	for (enum code code = 0; !options->operand && code < CODE_COUNT; code++) {
		printf("%-18s %-8s ", code_table[code].name, severity_name(code_table[code].severity));
		print_meaning(code);
	}
	if (!options->operand)
		return 0;
	for (enum code code = 0; code < CODE_COUNT; code++) {
		if (strcasecmp(options->operand, code_table[code].name) == 0)
			return explain(options, code);
		suggestion_offer(&suggestion, code_table[code].name);
	}
	return complain("unknown code '%s'; try fabric-check explain%s%s", options->operand,
			suggestion.best ? " " : "", suggestion.best ? suggestion.best : "");
}
