#include "policy/hosts.h"

#include <ctype.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>

/* The size of "1-4,7]", or 0 if it is malformed. Sets `end` to the closing bracket. */
static double bracket_size(const char *text, const char **end)
{
	double size = 0;

	for (char *after;; text = after + 1) {
		if (!isdigit((unsigned char)*text))
			return 0;

		double low = (double)strtoul(text, &after, 10), high = low;

		if (after[0] == '-' && isdigit((unsigned char)after[1]))
			high = (double)strtoul(after + 1, &after, 10);
		if (high < low || (*after != ',' && *after != ']'))
			return 0;
		size += high - low + 1;
		*end = after;
		if (*after == ']')
			return size;
	}
}

/* Slurm takes an unclosed bracket as part of a name, and expands nested ranges until memory ends. */
static bool is_safe_to_expand(const char *text, struct error *error)
{
	double total = 0, in_name = 1;

	for (const char *at = text; *at; at++) {
		if (*at == '[')
			in_name *= bracket_size(at + 1, &at);
		else if (*at == ']')
			in_name = 0;
		else if (strchr(", \t\n", *at))
			total += in_name, in_name = 1;
		else if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
			return error_set(error, "'%.80s' is no Slurm host list like cn[001-064,100]: it has a '%c'",
					 text, *at);
		if (in_name == 0)
			return error_set(error,
					 "'%.80s' is no Slurm host list like cn[001-064,100]: see its brackets",
					 text);
		if (total + in_name > MOST_HOSTS)
			return error_set(error, "a host list is limited to %d names", MOST_HOSTS);
	}
	return true;
}

struct hosts *hosts_parse(const char *text, struct error *error)
{
	if (!is_safe_to_expand(text, error))
		return NULL;

	void *list = slurm_hostlist_create(text);

	if (!list)
		error_set(error, "Slurm refuses the host list '%.80s'", text);
	return list;
}

void hosts_free(struct hosts *hosts)
{
	if (hosts)
		slurm_hostlist_destroy((void *)hosts);
}

size_t hosts_count(struct hosts *hosts)
{
	return (size_t)slurm_hostlist_count((void *)hosts);
}

int hosts_find(struct hosts *hosts, const char *name)
{
	return slurm_hostlist_find((void *)hosts, name);
}

bool hosts_shift(struct hosts *hosts, char *name, size_t size)
{
	char *first = slurm_hostlist_shift((void *)hosts);

	if (!first)
		return false;
	text_format(name, size, "%s", first);
	free(first);
	return true;
}
