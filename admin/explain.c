#include <stdio.h>
#include <strings.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/explain_table.h"

static void list_codes(void)
{
	for (enum code code = 0; code < CODE_COUNT; code++)
		printf("%-18s %-8s %s\n", code_table[code].name, severity_name(code_table[code].severity),
		       explanations[code].meaning);
}

static void explain(enum code code)
{
	static const char *const effects[] = {
		[SEVERITY_WARN] = "the node stays, and the job runs with a warning",
		[SEVERITY_UNKNOWN] = "the node stays, and the job runs with a warning",
		[SEVERITY_DRAIN] = "the node is drained, and the job runs with a warning",
		[SEVERITY_FAIL] = "the node is drained, and the job is requeued",
	};
	const struct code_info *info = &code_table[code];
	const struct explanation *explanation = &explanations[code];

	printf("%s: %s\n\n", info->name, explanation->meaning);
	printf("Default:  %s: %s.\n", severity_name(info->severity), effects[info->severity]);
	if (info->traits & CODE_NORMAL_AT_BOOT)
		puts("          Within checks.boot_grace of a boot it drains nothing.");
	if (info->traits & CODE_NEVER_DRAINS)
		puts("          No policy can make it drain a node.");
	printf("Causes:   %s\nRemedy:   %s\n", explanation->causes, info->remedy);
	for (size_t i = 0; i < MOST_COMMANDS_TO_TRY && explanation->commands[i]; i++)
		printf("%-9s %s\n", i ? "" : "Try:", explanation->commands[i]);
}

int command_explain(const struct options *options)
{
	struct suggestion suggestion = {.word = options->operand};

	if (!options->operand) {
		list_codes();
		return 0;
	}
	for (enum code code = 0; code < CODE_COUNT; code++) {
		if (strcasecmp(options->operand, code_table[code].name) == 0) {
			explain(code);
			return 0;
		}
		suggestion_offer(&suggestion, code_table[code].name);
	}
	return complain("unknown code '%s'; try fabric-check explain%s%s", options->operand,
			suggestion.best ? " " : "", suggestion.best ? suggestion.best : "");
}
