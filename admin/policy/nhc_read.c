#include <ctype.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "admin/policy/draft.h"
#include "admin/policy/nhc.h"
#include "util/array.h"
#include "util/file.h"

enum { MOST_BYTES = 4 * 1024 * 1024, MOST_WORDS = 3, MOST_RATE_GBPS = 25600 };
enum { MOST_LINES = 4096, MOST_NODES = 65536, MOST_PIECES = 262144, LONGEST_EXPRESSION = 512 };

#define FIRMWARE_FOLDER "/sys/class/infiniband/"

static int by_text(const void *left, const void *right)
{
	return strcmp(left, right);
}

void nhc_add_node(struct nhc *nhc, const char *name)
{
	if (!tfind(name, &nhc->node_tree, by_text))
		memory_check(tsearch(names_append(&nhc->nodes, name), &nhc->node_tree, by_text));
}

bool nhc_add_nodes(struct nhc *nhc, const char *host_list, struct error *error)
{
	struct hosts *hosts = hosts_parse(host_list, error);
	char name[LONGEST_NODE_NAME];

	if (!hosts)
		return false;
	while (nhc->nodes.count <= MOST_NODES && hosts_shift(hosts, name, sizeof(name)))
		nhc_add_node(nhc, text_lower(name));
	hosts_free(hosts);
	return nhc->nodes.count <= MOST_NODES || error_set(error, "more than the limit of %d nodes", MOST_NODES);
}

/* A plain name, or a glob like n0[0-3][0-9], which means the same to Slurm. */
static bool is_also_a_host_list(const char *glob)
{
	for (const char *at = glob; *at; at++) {
		if (fnmatch("\\[[0-9]-[0-9]]*", at, 0) == 0)
			at += strlen("[0-9");
		else if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
			return false;
	}
	return true;
}

static bool unwrap(char **text, char first, char last)
{
	size_t length = strlen(*text);

	if (length < 2 || (*text)[0] != first || (*text)[length - 1] != last)
		return false;
	(*text)++ [length - 1] = '\0';
	return true;
}

/* Of the character, escape or bracket expression at the start. */
static size_t atom_length(const char *text)
{
	if (text[0] != '[')
		return text[0] == '\\' && text[1] ? 2 : 1;

	const char *at = text + 1 + (text[1] == '^');

	for (at += *at == ']'; *at && *at != ']'; at++)
		if (*at == '[' && at[1] && strchr(":.=", at[1]) && strstr(at + 2, ((char[]){at[1], ']', 0})))
			at = strstr(at + 2, ((char[]){at[1], ']', 0})) + 1;
	return (size_t)(at - text) + (*at != '\0');
}

/* glibc writes repeats out, so repeats of repeats take memory without end. Back references take time alike. */
static bool is_plain_expression(const char *text)
{
	bool holds_repeat[LONGEST_EXPRESSION + 1] = {false}, follows_repeat = false;
	size_t depth = 0;

	if (strlen(text) > LONGEST_EXPRESSION)
		return false;
	for (const char *at = text; *at; at += atom_length(at)) {
		bool is_repeat = strchr("*+?{", *at) != NULL;

		if ((*at == '\\' && isdigit((unsigned char)at[1])) || (is_repeat && *at != '?' && follows_repeat))
			return false;
		if (*at == '{' && fnmatch("{?([0-9])?([0-9])?(,?([0-9])?([0-9]))}*", at, FNM_EXTMATCH) != 0)
			return false;
		at = *at == '{' ? strchr(at, '}') : at;
		follows_repeat = is_repeat || (*at == ')' && depth && holds_repeat[depth--]);
		holds_repeat[depth] |= follows_repeat;
		if (*at == '(')
			holds_repeat[++depth] = false;
	}
	return true;
}

/* NHC goes by host names, and Slurm's names mostly lack their domain. So the list gets each name both ways,
 * unless it has ranges, after which Slurm takes no domain. */
static char *with_short_names(struct arena *arena, const char *list)
{
	char *both = arena_new(arena, 2 * strlen(list) + 2, 1),
	     *end = strchr(list, '[') ? both : stpcpy(stpcpy(both, list), ",");
	bool is_in_domain = false, is_in_range = false;

	for (const char *at = list; *at; at++) {
		is_in_range = *at == '[' || (is_in_range && *at != ']');
		is_in_domain = *at == '.' || (is_in_domain && (*at != ',' || is_in_range));
		if (!is_in_domain)
			*end++ = *at;
	}
	return both;
}

/* A glob like *.gpu.site tells nodes apart only by their domain, which we don't know. */
static const char *without_domain(struct arena *arena, const char *glob)
{
	char *name = arena_text(arena, glob);

	name[strcspn(name, ".")] = '\0';
	return name[strspn(name, "*")] ? name : NULL;
}

static const char *prefix_of(struct arena *arena, const char *pattern, const char *makes_last_optional)
{
	char *prefix = text_lower(arena_text(arena, pattern));
	size_t length = strspn(prefix, "abcdefghijklmnopqrstuvwxyz0123456789-_");

	if (length && prefix[length] && strchr(makes_last_optional, prefix[length]))
		length--;
	prefix[length] = '\0';
	return prefix;
}

/* Returns why it can't be followed, or NULL. */
static const char *read_target(struct nhc *nhc, char *text, struct nhc_target *target)
{
	struct error ignored;

	target->is_negated = text[0] == '!';
	text += target->is_negated;
	if (unwrap(&text, '{', '}') || is_also_a_host_list(text)) {
		target->has_domain = strchr(text, '.') != NULL;
		if (target->has_domain)
			text = with_short_names(&nhc->arena, text);
		nhc->pieces += hosts_pieces(text);
		target->hosts = hosts_parse(text_lower(text), &ignored);
		if (target->hosts && !nhc->knows_all_nodes)
			nhc_add_nodes(nhc, text, &ignored);
		return target->hosts ? NULL : "its target is no list of nodes";
	}
	if (!nhc->knows_all_nodes && !text_equal(text, "*"))
		return "its target is a pattern; name the cluster's nodes with --nodes";
	if (!unwrap(&text, '/', '/')) {
		target->glob = arena_text(&nhc->arena, text);
		target->prefix = prefix_of(&nhc->arena, text, "");
		target->has_domain = strchr(text, '.') != NULL;
		target->short_glob = target->has_domain ? without_domain(&nhc->arena, text) : NULL;
		return NULL;
	}
	if (!is_plain_expression(text))
		return "its regular expression is past our limits: 512 characters, counts to 99, no repeat of a "
		       "repeat, no back reference";

	regex_t *expression = arena_new(&nhc->arena, 1, sizeof(*expression));

	if (regcomp(expression, text, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
		return "its target is no regular expression";
	target->expression = expression;
	target->prefix = text[0] == '^' && !strchr(text, '|') ? prefix_of(&nhc->arena, text + 1, "*+?{") : "";
	target->has_domain = strstr(text, "\\.") || strstr(text, "[.]");
	return NULL;
}

/* As a shell would, but gives up on all that a shell would work out. Words that are not there are empty. */
static bool split_words(struct arena *arena, const char *text, char *words[MOST_WORDS])
{
	for (size_t i = 0; i < MOST_WORDS; i++) {
		char *end = words[i] = arena_new(arena, strlen(text) + 1, 1), quote = '\0';

		text += strspn(text, " \t");
		if (*text == '#')
			text = "";
		for (; *text && (quote || !isblank((unsigned char)*text)); text++) {
			if (quote != '\'' && strchr(quote ? "$`\\" : "$`\\;&|<>(", *text))
				return false;
			if (*text == quote)
				quote = '\0';
			else if (!quote && (*text == '\'' || *text == '"'))
				quote = *text;
			else
				*end++ = *text;
		}
		if (quote)
			return false;
	}
	text += strspn(text, " \t");
	return !*text || *text == '#';
}

static const char *read_link_check(char *rate, char *device, struct nhc_line *line)
{
	char *port = device, *end;
	double gbps = strtod(rate, &end);
	int64_t number = NOT_KNOWN;

	strsep(&port, ":");
	if (rate[0] && (*end || rate[strspn(rate, "0123456789.")] || gbps < 1 || gbps > MOST_RATE_GBPS))
		return "its rate is no number of Gb/s";
	if (port && (!text_to_number(port, 10, UINT8_MAX, &number) || number == 0 || !device[0]))
		return "its device is not written as mlx5_0:1";
	line->rate_mbps = rate[0] ? (int)(gbps * 1000) : NOT_KNOWN;
	line->device = device[0] ? device : NULL;
	line->port = (int)number;
	return NULL;
}

static const char *read_firmware_check(char *path, const char *version, struct nhc_line *line)
{
	if (!is_plain_version(version))
		return "its version is a pattern; write a firmware rule by hand";
	*strrchr(path, '/') = '\0';
	line->device = path + strlen(FIRMWARE_FOLDER);
	line->firmware = version;
	return NULL;
}

/* A Lustre NID, or NFS's option. A comment does not count. */
static bool names_rdma(const char *check)
{
	const char *comment = strstr(check, " #");
	size_t length = comment ? (size_t)(comment - check) : strlen(check);

	return memmem(check, length, "@o2ib", strlen("@o2ib")) ||
	       memmem(check, length, "proto=rdma", strlen("proto=rdma"));
}

static const char *read_check(struct nhc *nhc, const char *check, struct nhc_line *line)
{
	char *words[MOST_WORDS];
	bool is_simple = split_words(&nhc->arena, check, words);

	if (text_equal(words[0], "check_hw_ib"))
		return is_simple ? read_link_check(words[1], words[2], line) : "it needs a shell to be understood";
	if (is_simple && text_equal(words[0], "check_file_contents") &&
	    fnmatch(FIRMWARE_FOLDER "*/fw_ver", words[1], FNM_PATHNAME) == 0)
		return read_firmware_check(words[1], words[2], line);
	line->is_mount = text_starts(words[0], "check_fs_mount") && names_rdma(check);
	if (line->is_mount)
		return NULL;
	if (text_equal(words[0], "check_hw_eth"))
		return "ipoib: true is the nearest rule, but it also wants the interface up, with an address";
	return "no rule does just this; keep it in NHC";
}

static bool is_about_the_fabric(const char *check)
{
	static const char *const globs[] = {"*[ _/]ib",	 "*[ _/]ib[ \t_0-9psvd]*",
					    "ib*",	 "*infiniband*",
					    "*mlx*",	 "*rdma*",
					    "*ofed*",	 "*hfi1*",
					    "*[ /]opa*", "*opensm*",
					    "*openib*",	 "*roce[ p]*",
					    "*@o2ib*"};

	for (size_t i = 0; i < COUNT_OF(globs); i++)
		if (fnmatch(globs[i], check, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static void read_line(struct nhc *nhc, char *text, size_t number)
{
	char *bars = strstr(text, "||");

	if (!text[0] || text[0] == '#')
		return;
	if (!is_about_the_fabric(bars ? bars + 2 : text)) {
		nhc->others = memory_grow(nhc->others, nhc->other_lines, sizeof(*nhc->others));
		nhc->others[nhc->other_lines++] = (struct nhc_other){number, arena_text(&nhc->arena, text)};
		return;
	}

	struct nhc_line line = {
		.number = number, .text = arena_text(&nhc->arena, text), .port = NOT_KNOWN, .rate_mbps = NOT_KNOWN};

	if (bars && bars > text) {
		*bars = '\0';
		line.why_left = read_check(nhc, bars + 2, &line);
		if (!line.why_left)
			line.why_left = read_target(nhc, text_trim(text), &line.target);
	} else {
		line.why_left = "it has no target before a ||";
	}
	nhc->lines = memory_grow(nhc->lines, nhc->count, sizeof(*nhc->lines));
	nhc->lines[nhc->count++] = line;
}

static bool is_within_limits(const struct nhc *nhc, const char *path, size_t number, struct error *error)
{
	if (nhc->count > MOST_LINES)
		return error_set(error, "%s:%zu: more than the limit of %d lines about the fabric", path, number,
				 MOST_LINES);
	if (nhc->nodes.count > MOST_NODES)
		return error_set(error, "%s:%zu: more than the limit of %d nodes", path, number, MOST_NODES);
	return nhc->pieces <= MOST_PIECES ||
	       error_set(error, "%s:%zu: more than the limit of %d separate names and ranges", path, number,
			 MOST_PIECES);
}

bool nhc_read(struct nhc *nhc, const char *path, struct error *error)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	size_t size, number = 0;
	char *text = file_read_whole(path, MOST_BYTES, &size, error);

	if (!text)
		return false;

	char *rest = text + (text_starts(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	bool good =
		strlen(text) == size || error_set(error, "%s: holds a NUL character; save the file as UTF-8", path);

	while (good && rest) {
		read_line(nhc, text_trim(strsep(&rest, line_end)), ++number);
		good = is_within_limits(nhc, path, number, error);
	}
	free(text);
	names_sort(&nhc->nodes);
	return good;
}

static void keep_name(void *name __attribute__((unused)))
{
}

void nhc_free(struct nhc *nhc)
{
	for (size_t i = 0; i < nhc->count; i++) {
		hosts_free(nhc->lines[i].target.hosts);
		if (nhc->lines[i].target.expression)
			regfree(nhc->lines[i].target.expression);
	}
	free(nhc->lines);
	free(nhc->others);
	tdestroy(nhc->node_tree, keep_name);
	names_free(&nhc->nodes);
	arena_free(&nhc->arena);
}
