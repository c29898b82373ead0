#include "admin/policy/draft.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "admin/cli/complain.h"
#include "util/new_file.h"

void draft_open(struct draft *draft, const char *origin)
{
	draft->out = memory_check(open_memstream(&draft->text, &draft->size));
	fprintf(draft->out,
		"# Written by fabric-check policy init, from %s.\n"
		"# Read it, then copy it to " DEFAULT_POLICY_PATH " on every node.\n"
		"mode: observe              # only logs; the manual's rollout.md says when to change that\n"
		"\n"
		"groups:\n",
		origin);
}

/* What has been written so far, and the last lines. The caller frees it. */
static char *whole_text(struct draft *draft)
{
	static const char last_lines[] = "\n# Keep this last, so that a copy that is cut short does not load.\n"
					 "version: 1\n";

	fflush(draft->out);

	char *text = memory_new(draft->size + sizeof(last_lines), 1);

	memcpy(mempcpy(text, draft->text, draft->size), last_lines, sizeof(last_lines));
	return text;
}

struct policy *draft_load(struct draft *draft)
{
	char *text = whole_text(draft);
	struct policy *policy = NULL;
	struct error error;

	error_set(&error, "it is larger than the limit of %d MiB", POLICY_MOST_MIB);
	if (!ferror(draft->out) && strlen(text) <= POLICY_MOST_BYTES)
		policy = policy_parse("the draft", text, strlen(text), &error);
	if (!policy)
		complain("these nodes make no policy that loads: %s", error.text);
	free(text);
	return policy;
}

bool draft_write(struct draft *draft, const char *path)
{
	struct policy *policy = draft_load(draft);
	struct error error;

	if (!policy)
		return false;
	policy_free(policy);

	char *text = whole_text(draft);
	bool is_written = true;

	if (!path || text_equal(path, "-"))
		fputs(text, stdout);
	else
		is_written = file_create(path, text, strlen(text), 0644, &error);
	if (!is_written)
		complain("%s", error.text);
	free(text);
	return is_written;
}

void draft_free(struct draft *draft)
{
	fclose(draft->out);
	free(draft->text);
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

static void write_glob(struct draft *draft, const char *text, const char *ending)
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
	fprintf(draft->out, "%s'", ending);
}

void draft_literal(struct draft *draft, const char *text)
{
	write_glob(draft, text, "");
}

void draft_prefix(struct draft *draft, const char *text)
{
	write_glob(draft, text, "*");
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
