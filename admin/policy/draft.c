#include "admin/policy/draft.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "admin/cli/complain.h"

void draft_open(struct draft *draft, const char *origin)
{
	draft->out = memory_check(open_memstream(&draft->text, &draft->size));
	fprintf(draft->out,
		"# Written by fabric-check policy init, from %s.\n"
		"# Read it, then copy it to " DEFAULT_POLICY_PATH " on every node.\n"
		"version: %d\n"
		"mode: observe              # only logs; change to enforce once healthy nodes pass\n"
		"\n"
		"groups:\n",
		origin, POLICY_FORMAT);
}

struct policy *draft_load(struct draft *draft)
{
	struct policy *policy = NULL;
	struct error error;

	error_set(&error, "it is larger than the limit of %d MiB", POLICY_MOST_MIB);
	if (fflush(draft->out) == 0 && draft->size <= POLICY_MOST_BYTES)
		policy = policy_parse("the draft", draft->text, draft->size, &error);
	if (!policy)
		complain("these nodes make no policy that loads: %s", error.text);
	return policy;
}

bool draft_close(struct draft *draft, bool is_wanted)
{
	struct policy *policy = is_wanted ? draft_load(draft) : NULL;
	bool loads = policy != NULL;

	if (loads)
		fputs(draft->text, stdout);
	policy_free(policy);
	fclose(draft->out);
	free(draft->text);
	return loads;
}

void draft_group(struct draft *draft, const char *name, const char *nodes)
{
	fprintf(draft->out,
		nodes ? "  - name: %s\n" : "  - name: %-16s # with no `nodes`, every node that is left\n", name);
	if (nodes)
		fprintf(draft->out, "    nodes: \"%s\"\n", nodes);
}

void draft_key(struct draft *draft, const char *comment, const char *format, ...)
{
	char text[256];
	va_list values;

	va_start(values, format);
	vsnprintf(text, sizeof(text), format, values);
	va_end(values);
	if (comment)
		fprintf(draft->out, "        %-18s # %s\n", text, comment);
	else
		fprintf(draft->out, "        %s\n", text);
}

void draft_literal(struct draft *draft, const char *text)
{
	fputc('\'', draft->out);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		/* Even in quotes, the loader takes << for a merge key. */
		if (strchr("*?[\\<", *at))
			fputc('\\', draft->out);
		else if (*at == '\'')
			fputc('\'', draft->out);
		fputc(*at < ' ' || *at > '~' ? '?' : *at, draft->out);
	}
	fputc('\'', draft->out);
}

void draft_remark(struct draft *draft, int indent, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *text = text_clean(memory_format(format, values));
	va_end(values);

	fprintf(draft->out, "%*s# %s\n", indent, "", text);
	complain("%s", text);
	free(text);
}

bool is_plain_version(const char *version)
{
	struct error ignored;

	return isdigit((unsigned char)version[0]) && !version[strspn(version, "0123456789.-_")] &&
	       version_rule_is_valid(version, &ignored);
}
