#include "policy/version.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/hash.h"

enum { MOST_PARTS = 8, MOST_BOUNDS = 8, MOST_DIGITS = 9, LONGEST_RULE = 128 };
enum { BELOW = 1 << 0, SAME = 1 << 1, ABOVE = 1 << 2 };

struct version {
	long parts[MOST_PARTS]; /* zero past `count` */
	size_t count;
};

struct range {
	struct bound {
		unsigned accepts;
		struct version version;
	} bounds[MOST_BOUNDS];
	size_t count;
};

/* Returns where the numbers end, or NULL if there are none. */
static const char *parse_version(const char *text, struct version *version)
{
	*version = (struct version){0};
	for (;;) {
		size_t digits = strspn(text, "0123456789");

		if (digits == 0 || digits > MOST_DIGITS || version->count == MOST_PARTS)
			return NULL;
		version->parts[version->count++] = strtol(text, NULL, 10);
		text += digits;
		if (strspn(text, ".-_") != 1 || !isdigit((unsigned char)text[1]))
			return text;
		text++;
	}
}

static const char *parse_bound(const char *text, struct bound *bound)
{
	static const struct {
		const char *sign;
		unsigned accepts;
	} signs[] = {{">=", SAME | ABOVE}, {"<=", BELOW | SAME}, {"!=", BELOW | ABOVE}, {"==", SAME},
		     {">", ABOVE},	   {"<", BELOW},	 {"=", SAME},		{"", SAME}};
	size_t i = 0;

	while (!text_starts(text, signs[i].sign))
		i++;
	bound->accepts = signs[i].accepts;
	text += strlen(signs[i].sign);
	return parse_version(text + strspn(text, " "), &bound->version);
}

static bool parse_range(const char *text, struct range *range)
{
	for (range->count = 0; *text; text += strspn(text, ", ")) {
		if (range->count == COUNT_OF(range->bounds))
			return false;
		text = parse_bound(text, &range->bounds[range->count++]);
		if (!text || (*text && *text != ',' && *text != ' '))
			return false;
	}
	return range->count > 0;
}

static unsigned compare(const struct version *observed, const struct version *bound)
{
	for (size_t i = 0; i < bound->count; i++)
		if (observed->parts[i] != bound->parts[i])
			return observed->parts[i] < bound->parts[i] ? BELOW : ABOVE;
	return SAME;
}

static bool is_glob(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

static bool meets(const struct version *version, const struct range *range)
{
	for (size_t i = 0; i < range->count; i++)
		if (!(compare(version, &range->bounds[i].version) & range->bounds[i].accepts))
			return false;
	return true;
}

/* Such a range would put every node out of policy. The least version in any other is 0, a bound, or its next. */
static bool is_empty(const struct range *range)
{
	for (size_t i = 0; i < range->count; i++) {
		struct version next = range->bounds[i].version;

		next.parts[next.count - 1]++;
		if (meets(&range->bounds[i].version, range) || meets(&next, range))
			return false;
	}
	return !meets(&(struct version){0}, range);
}

bool version_rule_is_valid(const char *alternative, struct error *error)
{
	struct range range;

	if (strlen(alternative) >= LONGEST_RULE)
		return error_set(error, "a version rule is limited to %d characters", LONGEST_RULE - 1);
	if (is_glob(alternative)) {
		if (alternative[strspn(alternative, "0123456789.-_*?[]")])
			return error_set(error,
					 "'%s' mixes a glob with other text; write a glob like 28.41.*, "
					 "a range like \">=28.41\", or a list of them",
					 alternative);
		return true;
	}
	if (!parse_range(alternative, &range))
		return error_set(error,
				 "'%s' is no version; write 5.8, a glob like 5.8*, or a range like \">=5.8, <6\"",
				 alternative);
	if (is_empty(&range))
		return error_set(error,
				 "no version can meet all of '%s' (>5 starts at 6, and >=5 at 5.0); for "
				 "alternatives, write a list",
				 alternative);
	return true;
}

static enum version_fit judge_glob(const char *glob, const char *text, bool major_is_family)
{
	char glob_major[LONGEST_RULE], major[LONGEST_RULE];

	if (fnmatch(glob, text, 0) == 0)
		return VERSION_FITS;
	TEXT_FORMAT(glob_major, "%.*s", (int)strcspn(glob, "."), glob);
	TEXT_FORMAT(major, "%.*s", (int)strcspn(text, "."), text);
	return major_is_family && fnmatch(glob_major, major, 0) != 0 ? VERSION_OTHER_FAMILY : VERSION_DIFFERS;
}

static enum version_fit judge_range(const char *rule, const char *text, bool major_is_family)
{
	bool names_family = false, has_lower = false, has_upper = false;
	struct version observed;
	struct range range;

	if (!parse_range(rule, &range) || !parse_version(text, &observed))
		return VERSION_UNREADABLE;
	for (size_t i = 0; i < range.count; i++) {
		const struct bound *bound = &range.bounds[i];

		has_lower |= !(bound->accepts & BELOW);
		has_upper |= !(bound->accepts & ABOVE);
		names_family |= bound->version.parts[0] == observed.parts[0];
	}

	bool fits = meets(&observed, &range);

	/* A range closed at both ends means every family within it. */
	if (major_is_family && !names_family && !(fits && has_lower && has_upper))
		return VERSION_OTHER_FAMILY;
	return fits ? VERSION_FITS : VERSION_DIFFERS;
}

enum version_fit version_judge(const struct texts *rule, const char *version, bool major_is_family)
{
	enum version_fit best = VERSION_OTHER_FAMILY;

	if (!isdigit((unsigned char)version[0]))
		return VERSION_UNREADABLE;
	for (size_t i = 0; i < rule->count; i++) {
		const char *alternative = rule->items[i];
		enum version_fit fit = is_glob(alternative) ? judge_glob(alternative, version, major_is_family)
							    : judge_range(alternative, version, major_is_family);

		if (fit < best)
			best = fit;
	}
	return best;
}

/* The whole numbers before a glob's first wildcard. */
static bool parse_prefix(const char *glob, struct version *version)
{
	const char *end = parse_version(glob, version);

	if (end && !strchr(".-_", *end))
		version->count--;
	return end != NULL;
}

static bool is_above(const char *alternative, const struct version *observed)
{
	struct range range = {.bounds[0].accepts = SAME, .count = 1};
	bool is_past_an_end = false;

	if (is_glob(alternative) ? !parse_prefix(alternative, &range.bounds[0].version)
				 : !parse_range(alternative, &range))
		return false;
	for (const struct bound *bound = range.bounds; bound < range.bounds + range.count; bound++) {
		unsigned place = compare(observed, &bound->version);

		is_past_an_end |= !(bound->accepts & ABOVE) && place != BELOW && !(bound->accepts & place);
	}
	return is_past_an_end;
}

bool version_is_newer(const struct texts *rule, const char *version, bool major_is_family)
{
	struct version observed;

	if (!parse_version(version, &observed))
		return false;
	for (size_t i = 0; i < rule->count; i++)
		if (version_judge(&(struct texts){&rule->items[i], 1}, version, major_is_family) ==
			    VERSION_DIFFERS &&
		    !is_above(rule->items[i], &observed))
			return false;
	return true;
}

uint64_t version_rule_hash(const struct texts *rule)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < rule->count; i++) {
		struct range range;
		bool is_range = parse_range(rule->items[i], &range);
		uint64_t sum = is_range ? 0 : hash_add(HASH_START, rule->items[i], strlen(rule->items[i]));

		for (size_t j = 0; is_range && j < range.count; j++) {
			uint64_t term = hash_term(HASH_START, range.bounds[j].accepts);

			for (size_t part = 0; part < range.bounds[j].version.count; part++)
				term = hash_term(term, (uint64_t)range.bounds[j].version.parts[part]);
			sum += term;
		}
		hash = hash_term(hash, sum);
	}
	return hash;
}

void version_rule_describe(const struct texts *rule, char *buffer, size_t size)
{
	buffer[0] = '\0';
	for (size_t i = 0; i < rule->count; i++)
		text_append(buffer, size, "%s%s", i ? " or " : "", rule->items[i]);
}
