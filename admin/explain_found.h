/* For `explain`: where a node's records last hold a code. */
#pragma once

#include "admin/cli/options.h"
#include "record/journal.h"

struct found {
	enum code code;
	int64_t time; /* 0 if they never do */
	char node[RECORD_TEXT_BYTES], port[RECORD_TEXT_BYTES], message[RECORD_TEXT_BYTES];
	struct cable cable;
};

/* Fails only for records that an option asked for. */
bool found_last(const struct options *options, enum code code, struct found *found, struct error *error);
