#include "admin/capture/libarchive.h"

#include "util/library.h"

#define FIND(name) &&library_find(library, "archive_" #name, &functions.name)

static struct libarchive functions;

const struct libarchive *libarchive_load(struct error *error)
{
	void *library = dlopen("libarchive.so.13", RTLD_NOW | RTLD_LOCAL);

	if (library LIBARCHIVE_FUNCTIONS(FIND))
		return &functions;
	error_set(error, "archives need libarchive; install it (%s)", dlerror());
	return NULL;
}

bool libarchive_fail(struct archive *archive, const char *subject, struct error *error)
{
	const char *cause = functions.error_string(archive);

	return error_set(error, "%s: %s", subject, cause ? cause : "the archive is damaged");
}
