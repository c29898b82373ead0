#include "admin/capture/libarchive.h"

#include <dlfcn.h>

#include "util/array.h"

#define SYMBOL_ROW(name) {"archive_" #name, (void **)&functions.name},

static struct libarchive functions;

const struct libarchive *libarchive_load(struct error *error)
{
	static const struct {
		const char *name;
		void **address;
	} symbols[] = {LIBARCHIVE_FUNCTIONS(SYMBOL_ROW)};
	void *library = dlopen("libarchive.so.13", RTLD_NOW | RTLD_LOCAL);
	size_t found = 0;

	while (library && found < COUNT_OF(symbols) &&
	       (*symbols[found].address = dlsym(library, symbols[found].name)))
		found++;
	if (found == COUNT_OF(symbols))
		return &functions;
	error_set(error, "archives need libarchive; install it (%s)", dlerror());
	return NULL;
}

bool libarchive_fail(struct archive *archive, const char *subject, struct error *error)
{
	const char *cause = functions.error_string(archive);

	return error_set(error, "%s: %s", subject, cause ? cause : "the archive is damaged");
}
