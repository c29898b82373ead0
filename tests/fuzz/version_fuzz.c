/* A rule and three versions, one a line. Versions must obey the laws of an order, and a rule must be its bounds. */
#include "policy/version.h"
#include "tests/fuzz/support.h"

static enum version_fit judge(const char *rule, const char *version, bool major_is_family)
{
	return version_judge(&(struct texts){&rule, 1}, version, major_is_family);
}

static bool holds(const char *version, const char *sign, const char *bound)
{
	char rule[256];

	TEXT_FORMAT(rule, "%s%s", sign, bound);
	return judge(rule, version, false) == VERSION_FITS;
}

static bool is_version(const char *text)
{
	struct error error;

	return !text[strspn(text, "0123456789.-_")] && version_rule_is_valid(text, &error);
}

static void check_order(const char *a, const char *b, const char *c)
{
	bool below = holds(a, "<", b), same = holds(a, "=", b), above = holds(a, ">", b);

	REQUIRE(holds(a, "", a) && below + same + above == 1);
	REQUIRE(holds(a, "<=", b) == !above && holds(a, ">=", b) == !below && holds(a, "!=", b) == !same);
	REQUIRE(!above || holds(b, "<", a));
	REQUIRE(!(below && holds(b, "<", c)) || holds(a, "<", c));
}

/* The least version that meets a range is 0, one of its bounds, or the next after one. */
static bool can_be_met(const char *rule)
{
	bool is_met = judge(rule, "0", false) == VERSION_FITS;
	char version[256];

	for (const char *at = rule; *(at += strcspn(at, "0123456789"));) {
		const char *start = at, *last = at += strspn(at, "0123456789.-_");

		while (last > start && strchr("0123456789", last[-1]))
			last--;
		for (long step = 0; step <= 1; step++) {
			TEXT_FORMAT(version, "%.*s%ld", (int)(last - start), start, strtol(last, NULL, 10) + step);
			/* Past nine digits nothing can be read, so there is no telling. */
			is_met |= judge(rule, version, false) != VERSION_DIFFERS;
		}
	}
	return is_met;
}

void fuzz(char *input, size_t size)
{
	const char *rule = take_line(&input), *a = take_line(&input), *b = take_line(&input),
		   *c = take_line(&input);
	struct error error;

	(void)size;
	if (is_version(a) && is_version(b) && is_version(c))
		check_order(a, b, c);
	if (!version_rule_is_valid(rule, &error)) {
		REQUIRE(!text_starts(error.text, "no version can meet") || judge(rule, a, false) != VERSION_FITS);
		return;
	}
	REQUIRE(strpbrk(rule, "*?[") || can_be_met(rule));

	enum version_fit fit = judge(rule, a, true);

	REQUIRE(fit == VERSION_OTHER_FAMILY || fit == judge(rule, a, false));
}
