/*
 * Version rules: an exact value, a glob, a range, or a list of those.
 * Parts compare as decimal numbers, and only as many as the rule wrote: 5.8 and <=5.8 both hold for 5.8-4.1.5.0.
 */
#pragma once

#include "util/error.h"

struct texts {
	const char **items;
	size_t count;
};

enum version_fit { VERSION_FITS, VERSION_DIFFERS, VERSION_UNREADABLE, VERSION_OTHER_FAMILY };

bool version_rule_is_valid(const char *alternative, struct error *error);

/* Where `major_is_family`, as in Mellanox firmware, an alternative speaks only of cards with its first part. */
enum version_fit version_judge(const struct texts *rule, const char *version, bool major_is_family);

/* Of a version that differs: whether it lies above all that the rule takes for its family. */
bool version_is_newer(const struct texts *rule, const char *version, bool major_is_family);

/* The same however a range is spelt: ">=5.8, <6" and "< 6 >= 5.08". */
uint64_t version_rule_hash(const struct texts *rule);

void version_rule_describe(const struct texts *rule, char *buffer, size_t size);
