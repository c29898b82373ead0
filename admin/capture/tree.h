/* A capture in memory. Paths are relative to the node's root, and lead through no link. */
#pragma once

#include <sys/types.h>

#include "policy/names.h"
#include "policy/policy.h"

#define CAPTURE_MANIFEST "fabric-check-capture"
#define CAPTURE_TIME "%Y-%m-%dT%H:%M:%SZ"

enum { CAPTURE_FORMAT = 1 };

/*
 * A file whose read failed is held as a folder, and one whose read never ended as a FIFO:
 * read again, they fail and block as the original did.
 */
struct tree_entry {
	char *path;
	char *content; /* a link's target; always terminated */
	size_t size;
	mode_t mode;
	gid_t group;
	size_t arrival; /* of several for one path, the last counts */
};

struct tree {
	struct tree_entry *entries;
	size_t count;
	struct names denied; /* paths that root could have read */
	struct arena arena;
};

/* Reads all that a check could. `sysroot` is NULL for this node. The entries come sorted by path. */
bool tree_gather(struct tree *tree, const char *sysroot, int64_t allowed_ms, struct error *error);

/*
 * Leaves no name or address of the site's, and keeps what the policy makes of them. The policy may be NULL, and is
 * used up. False, with a message, if a device's stand-in would fall under other rules than its name does.
 */
bool tree_anonymize(struct tree *tree, const char *sysroot, const char *node, struct policy *policy);

/* A gzipped tar archive of one folder, named after the node. The caller frees it. NULL on failure. */
char *tree_pack(const struct tree *tree, const char *node, const char *manifest, size_t *size, struct error *error);

/*
 * Unpacks an archive from anyone: only folders, files, FIFOs, and links that stay inside, within limits.
 * `folder` is empty, ours alone, and its path leads through no link. The manifest is the first entry of our own.
 */
bool tree_unpack(const char *path, const char *folder, bool only_first_entry, struct error *error);

/*
 * Whether a link at this relative path only climbs, no higher than the root, and then only descends.
 * A ".." after a name could climb out of wherever another link leads.
 */
bool link_stays_inside(const char *link, const char *target);

void tree_free(struct tree *tree);
