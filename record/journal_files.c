/* Which file a record goes to, and what the files are called. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/journal.h"
#include "util/array.h"
#include "util/hash.h"

/* A field that a record lacks is empty once it has been read back. */
static uint64_t hash_field(uint64_t hash, const char *text)
{
	return hash_text(hash, text ? text : "");
}

/* A change at either end is news, so that the records can tell whose an address was at any time. */
static uint64_t hash_cable(uint64_t hash, const struct record_cable *cable)
{
	const char *texts[] = {cable->interface,   cable->pci,	 cable->slot,	     cable->hardware_address,
			       cable->gid,	   cable->ip,	 cable->switch_name, cable->switch_id,
			       cable->switch_port, cable->serial};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		hash = hash_field(hash, texts[i]);
	return hash_term(hash, (uint64_t)cable->lid);
}

uint64_t record_hash(const struct record *record)
{
	uint64_t hash = hash_field(hash_field(HASH_START, record->ofed), record->rdma_core);

	hash = hash_field(hash_field(hash, record->mode), record->policy);
	for (size_t i = 0; i < record->finding_count; i++)
		hash = hash_field(
			hash_field(hash_field(hash, record->findings[i].code), record->findings[i].severity),
			record->findings[i].port);
	for (const struct record_port *at = record->ports; at < record->ports + record->port_count; at++) {
		hash = hash_field(hash_field(hash_field(hash_field(hash, at->port), at->state), at->board_id),
				  at->firmware);
		hash = hash_cable(hash, &at->cable);
	}
	return hash;
}

bool record_gives_verdict(const struct record *record)
{
	return record->event != EVENT_EPILOG || record->verdict != VERDICT_PASS;
}

bool record_leaves_failing(const struct record *record, bool was_failing)
{
	return record->verdict == VERDICT_FAIL || record->drained ||
	       (was_failing && (record->verdict == VERDICT_UNKNOWN || record->event == EVENT_EPILOG));
}

enum journal_file journal_file_for(const struct record *record, bool is_repeat, bool was_failing)
{
	bool has_measured = record->proved;

	if (record->drained || record->resumed || record->job_stopped ||
	    record_leaves_failing(record, was_failing) != was_failing)
		return JOURNAL_EVENTS;
	if (record->verdict == VERDICT_FAIL || record->would_stop_job)
		return is_repeat ? JOURNAL_FAILURES : JOURNAL_EVENTS;
	for (size_t i = 0; i < record->port_count; i++)
		has_measured |= record->ports[i].kbps != NOT_KNOWN || record->ports[i].growth_count;
	return is_repeat && !has_measured ? JOURNAL_ROUTINE : JOURNAL_NEWS;
}

struct journal_paths journal_paths(const char *folder, const char *node, enum journal_file file, bool is_older)
{
	static const char *const names[JOURNAL_FILES] = {"events", "failures", "news", "routine"};
	const char *age = is_older ? ".1" : "";
	struct journal_paths paths;

	TEXT_FORMAT(paths.whole, "%s/%s.%s.jsonl%s", folder, node, names[file], age);
	TEXT_FORMAT(paths.public, "%s/" JOURNAL_PUBLIC_PREFIX "%s.%s.jsonl%s", folder, node, names[file], age);
	return paths;
}

FILE *journal_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		return memory_check(fdopen(fd, "r"));
	close(fd);
	errno = EINVAL;
	return NULL;
}

int journal_nodes_in(const char *folder, const char *glob, char *node, size_t size)
{
	DIR *entries = opendir(folder);
	int count = 0;

	for (struct dirent *entry; entries && count < 2 && (entry = readdir(entries));) {
		char *name = entry->d_name;

		if (fnmatch(glob, name, 0) != 0 || text_starts(name, JOURNAL_PUBLIC_PREFIX))
			continue;
		for (char *dot, parts = 0; parts < 2 && (dot = strrchr(name, '.')); parts++)
			*dot = '\0';
		count += count == 0 || !text_equal(node, name);
		text_copy(node, size, name);
	}
	if (entries)
		closedir(entries);
	return count;
}
