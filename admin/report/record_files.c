#include "admin/report/record_files.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static bool visit_file(const char *path, journal_file_visitor *visit, void *context, struct error *error)
{
	FILE *stream = text_equal(path, "-") ? stdin : fopen(path, "re");

	if (!stream)
		return error_set(error, "%s: %s", path, strerror(errno));
	visit(context, stream);

	bool is_read = !ferror(stream) || error_set(error, "%s: %s", path, strerror(errno));

	if (stream != stdin)
		fclose(stream);
	return is_read;
}

bool record_files_visit(const char *path, const char *node, journal_file_visitor *visit, void *context,
			struct error *error)
{
	struct stat status;
	bool is_read = true;

	if (!path) {
		journal_visit_files(JOURNAL_DIRECTORY, node, visit, context);
		return true;
	}
	if (text_equal(path, "-") || stat(path, &status) < 0 || S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))
		return visit_file(path, visit, context, error);
	if (!S_ISDIR(status.st_mode))
		return error_set(error, "%s: neither a file, a pipe nor a folder", path);

	FTS *tree = memory_check(fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, NULL));

	for (const FTSENT *entry; is_read && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_F)
			is_read = visit_file(entry->fts_path, visit, context, error);
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
			is_read = error_set(error, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
	}
	fts_close(tree);
	return is_read;
}
