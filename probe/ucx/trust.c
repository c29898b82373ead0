#include "probe/ucx/trust.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "probe/ucx/session.h"
#include "util/array.h"
#include "util/libraries.h"

#define ANY_LIBRARY "*.so*"

static bool build_is_trusted(const char *folder, const char *libraries, struct distrust *why)
{
	char modules[PATH_MAX], settings[PATH_MAX];

	TEXT_FORMAT(modules, "%s/ucx", folder);
	TEXT_FORMAT(settings, "%s/../etc/ucx/ucx.conf", folder);
	return trust_folder_with(folder, libraries, why) && trust_folder_with(modules, ANY_LIBRARY, why) &&
	       trust_path_if_present(settings, why);
}

static bool systems_build_is_trusted(struct distrust *why)
{
	static const char *const folders[] = {SYSTEM_LIBRARY_FOLDERS, "usr/local/lib"};
	char folder[PATH_MAX], library[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		TEXT_FORMAT(folder, "/%s", folders[i]);
		TEXT_FORMAT(library, "%s/" UCX_LIBRARY, folder);
		if (access(library, F_OK) == 0 && !build_is_trusted(folder, "libuc[mpst].so*", why))
			return false;
	}
	return true;
}

/* A policy's `env` can lead the loader and UCX to more files. */
static bool variables_are_trusted(const struct variables *variables, struct distrust *why)
{
	static const struct {
		const char *name;
		const char *files; /* in each of its folders; NULL if it lists files */
	} lists[] = {{"LD_LIBRARY_PATH", ANY_LIBRARY},
		     {"UCX_MODULE_DIR", ANY_LIBRARY},
		     {"UCX_CONFIG_DIR", "ucx.conf"},
		     {"LD_PRELOAD", NULL},
		     {"LD_AUDIT", NULL}};
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const char *rest = variables_get(variables, lists[i].name);

		/* The loader splits folders at semicolons too, and files at spaces. */
		for (size_t length; rest && rest[0]; rest += length + (rest[length] != '\0')) {
			length = strcspn(rest, lists[i].files ? ":;" : ": ");
			TEXT_FORMAT(path, "%s%.*s", rest[0] == '/' ? "" : "/", (int)length, rest);
			if (lists[i].files ? !trust_folder_with(path, lists[i].files, why)
					   : !trust_path_if_present(path, why))
				return false;
		}
	}
	return true;
}

bool ucx_is_trusted(const char *folder, const struct variables *variables, struct distrust *why)
{
	/* A named folder comes first in the library path, so any library there may be loaded. */
	return (folder ? build_is_trusted(folder, ANY_LIBRARY, why) : systems_build_is_trusted(why)) &&
	       trust_path_if_present("/etc/ucx/ucx.conf", why) && variables_are_trusted(variables, why);
}
