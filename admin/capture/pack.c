#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "admin/capture/libarchive.h"
#include "admin/capture/tree.h"

static bool add(const struct libarchive *library, struct archive *archive, const char *node,
		const struct tree_entry *entry)
{
	struct archive_entry *header = memory_check(library->entry_new());
	size_t size = S_ISREG(entry->mode) ? entry->size : 0;
	char path[LONGEST_NODE_NAME + PATH_MAX];

	TEXT_FORMAT(path, "%s/%s", node, entry->path);
	library->entry_set_pathname(header, path);
	library->entry_set_mode(header, entry->mode);
	library->entry_set_gid(header, entry->group);
	library->entry_set_mtime(header, time(NULL), 0);
	library->entry_set_size(header, (int64_t)size);
	if (S_ISLNK(entry->mode))
		library->entry_set_symlink(header, entry->content);

	bool added = library->write_header(archive, header) >= ARCHIVE_WARN &&
		     (size == 0 || library->write_data(archive, entry->content, size) == (ssize_t)size);

	library->entry_free(header);
	return added;
}

char *tree_pack(const struct tree *tree, const char *node, const char *manifest, size_t *size, struct error *error)
{
	const struct libarchive *library = libarchive_load(error);
	struct tree_entry first = {CAPTURE_MANIFEST, (char *)manifest, strlen(manifest), S_IFREG | 0644, 0};
	char *bytes = NULL;

	if (!library)
		return NULL;

	FILE *stream = memory_check(open_memstream(&bytes, size));
	struct archive *archive = memory_check(library->write_new());
	bool packed = library->write_set_format_gnutar(archive) == ARCHIVE_OK &&
		      library->write_add_filter_gzip(archive) == ARCHIVE_OK &&
		      library->write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
		      library->write_open_FILE(archive, stream) == ARCHIVE_OK &&
		      add(library, archive, node, &first);

	for (size_t i = 0; packed && i < tree->count; i++)
		packed = add(library, archive, node, &tree->entries[i]);
	packed = (packed && library->write_close(archive) == ARCHIVE_OK) ||
		 libarchive_fail(archive, "packing", error);
	library->write_free(archive);
	fclose(stream);
	if (packed)
		return bytes;
	free(bytes);
	return NULL;
}
