#include "policy/hosts.h"

#include <ctype.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/memory.h"

#define SEPARATORS ", \t\r\n"

/* The second is Slurm's own limit, of which it would complain on standard error. */
enum { MOST_PIECES = 65536, LONGEST_RANGE = 65536 };

/* Slurm turns a longer number into ULONG_MAX, and counts up to that for ever. */
enum { MOST_DIGITS = 18 };

struct hosts {
	void *list;
	size_t pieces;
	char text[]; /* for a copy: Slurm can't always read what it has folded, as joined ranges may be too long */
};

/* Slurm keeps one piece for each range of a name's last brackets, and spells out the brackets before those. */
struct extent {
	double names, pieces, longest_range;
	size_t length, digits; /* of the longest name; of the longest number that Slurm reads as one */
};

/* Of "1-4,7]"; no names if it is malformed. Sets `end` to the closing bracket. */
static struct extent measure_brackets(const char *text, const char **end)
{
	struct extent extent = {0};

	for (char *after; isdigit((unsigned char)*text); text = after + 1) {
		unsigned long low = strtoul(text, &after, 10), high = low;

		extent.length = MAX(extent.length, (size_t)(after - text));
		if (after[0] == '-' && isdigit((unsigned char)after[1]))
			high = strtoul(text = after + 1, &after, 10);
		extent.length = MAX(extent.length, (size_t)(after - text));
		if (high < low || (*after != ',' && *after != ']'))
			break;
		extent.names += (double)(high - low) + 1;
		extent.pieces++;
		extent.longest_range = MAX(extent.longest_range, (double)(high - low) + 1);
		*end = after;
		if (*after == ']')
			return extent;
	}
	return (struct extent){0};
}

/* Of the name at `*at`, which it moves past. No names if its brackets are malformed. */
static struct extent measure_name(const char **at)
{
	struct extent name = {.names = 1, .pieces = 1};
	size_t last_digits = 0;

	for (; name.names > 0 && !strchr(SEPARATORS, **at); ++*at) {
		if (**at != '[') {
			name.names = **at == ']' ? 0 : name.names;
			name.length++;
			last_digits = isdigit((unsigned char)**at) ? last_digits + 1 : 0;
			continue;
		}

		struct extent brackets = measure_brackets(*at + 1, at);

		name = (struct extent){name.names * brackets.names, name.names * brackets.pieces,
				       MAX(name.longest_range, brackets.longest_range),
				       name.length + brackets.length, MAX(name.digits, brackets.length)};
		last_digits += brackets.length;
	}
	name.digits = MAX(name.digits, last_digits);
	return name;
}

/* Slurm takes an unclosed bracket as part of a name, and expands nested ranges until memory ends. */
static bool measure(const char *text, struct extent *all, struct error *error)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("-_.[]" SEPARATORS, *at))
			return error_set(error, "'%.80s' is no Slurm host list like cn[001-064,100]: it has a '%c'",
					 text, *at);
	for (const char *at = text; *(at += strspn(at, SEPARATORS));) {
		struct extent name = measure_name(&at);

		if (!(name.names > 0))
			return error_set(error,
					 "'%.80s' is no Slurm host list like cn[001-064,100]: see its brackets",
					 text);
		if (name.length >= LONGEST_NODE_NAME)
			return error_set(error, "a node's name is limited to %d characters", LONGEST_NODE_NAME - 1);
		if (name.digits > MOST_DIGITS)
			return error_set(error, "a node's number is limited to %d digits", MOST_DIGITS);
		if (name.longest_range > LONGEST_RANGE)
			return error_set(error, "a range of nodes is limited to %d names", LONGEST_RANGE);
		if ((all->names += name.names) > MOST_HOSTS)
			return error_set(error, "a host list is limited to %d names", MOST_HOSTS);
		if ((all->pieces += name.pieces) > MOST_PIECES)
			return error_set(error, "a host list is limited to %d separate names and ranges",
					 MOST_PIECES);
	}
	return true;
}

size_t hosts_pieces(const char *text)
{
	struct extent extent = {0};
	struct error ignored;

	return measure(text, &extent, &ignored) ? (size_t)extent.pieces : 0;
}

struct hosts *hosts_parse(const char *text, struct error *error)
{
	struct extent extent = {0};

	if (!measure(text, &extent, error))
		return NULL;

	struct hosts *hosts = memory_new(1, sizeof(*hosts) + strlen(text) + 1);

	hosts->pieces = (size_t)extent.pieces;
	/* Slurm 22.05 takes a line's end as part of a name. */
	for (size_t i = 0; text[i]; i++)
		hosts->text[i] = (char)(strchr("\r\n", text[i]) ? ',' : text[i]);
	hosts->list = slurm_hostlist_create(hosts->text);
	if (hosts->list)
		return hosts;
	error_set(error, "Slurm refuses the host list '%.80s'", text);
	free(hosts);
	return NULL;
}

struct hosts *hosts_copy(const struct hosts *hosts)
{
	struct error ignored;

	return memory_check(hosts_parse(hosts->text, &ignored));
}

void hosts_free(struct hosts *hosts)
{
	if (hosts)
		slurm_hostlist_destroy(hosts->list);
	free(hosts);
}

size_t hosts_count(struct hosts *hosts)
{
	return (size_t)slurm_hostlist_count(hosts->list);
}

/*
 * To find nid00002 in nid0000[2-7], Slurm tries other places at which a name's number may start, and takes what is
 * no number for one. So it finds cn1 in cn1[0-9], and cna1 in cn[00-63]. Then it finds a like name in the same
 * place.
 */
static bool shares_its_place(struct hosts *hosts, const char *name, int place)
{
	char other[LONGEST_NODE_NAME + 1];
	size_t length = strlen(name);

	if (!length || !isdigit((unsigned char)name[length - 1]) || !TEXT_FORMAT(other, "%s0", name))
		return false;
	if (slurm_hostlist_find(hosts->list, other) == place)
		return true;
	other[length - 1] = name[length - 1] == '1' ? '2' : '1';
	other[length] = '\0';
	return slurm_hostlist_find(hosts->list, other) == place;
}

static int find_by_walking(const struct hosts *hosts, const char *name)
{
	struct hosts *copy = hosts_copy(hosts);
	char next[LONGEST_NODE_NAME];
	int found = -1;

	for (int place = 0; found < 0 && hosts_shift(copy, next, sizeof(next)); place++)
		found = text_equal(next, name) ? place : -1;
	hosts_free(copy);
	return found;
}

int hosts_find(struct hosts *hosts, const char *name)
{
	int place = slurm_hostlist_find(hosts->list, name);

	return place >= 0 && shares_its_place(hosts, name, place) ? find_by_walking(hosts, name) : place;
}

bool hosts_search_beats_walk(struct hosts *hosts, size_t searches)
{
	/* In the time that Slurm takes to compare a name with one piece. */
	enum { SEARCH_COST = 10, NAME_COST = 30, COPY_COST = 100 };

	return searches * (SEARCH_COST + hosts->pieces) <= COPY_COST + NAME_COST * hosts_count(hosts);
}

bool hosts_shift(struct hosts *hosts, char *name, size_t size)
{
	char *first = slurm_hostlist_shift(hosts->list);

	if (!first)
		return false;
	text_format(name, size, "%s", first);
	free(first);
	return true;
}

static char *text_of(void *list)
{
	/* The call that allocates has no public counterpart that frees. */
	for (size_t size = 256;; size *= 2) {
		char *text = memory_new(size, 1);

		if (slurm_hostlist_ranged_string(list, size, text) >= 0)
			return text;
		free(text);
	}
}

char *hosts_text(struct hosts *hosts)
{
	return text_of(hosts->list);
}

char *hosts_fold(const char *const *names, size_t count)
{
	void *list = memory_check(slurm_hostlist_create(""));

	for (size_t i = 0; i < count; i++)
		slurm_hostlist_push_host(list, names[i]);

	char *text = text_of(list);

	slurm_hostlist_destroy(list);
	return text;
}

int hosts_name_order(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

char *hosts_fold_sorted(const char **names, size_t count)
{
	qsort(names, count, sizeof(*names), hosts_name_order);
	return hosts_fold(names, count);
}
