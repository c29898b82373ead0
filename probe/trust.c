#include "probe/trust.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "util/array.h"
#include "util/libraries.h"

#define ANY_LIBRARY "*.so*"

/* Below each folder of its path, the loader looks first in these, and in these within these. See ld.so(8). */
#define FOR_THIS_PROCESSOR                                                                                         \
	"glibc-hwcaps x86-64-v2 x86-64-v3 x86-64-v4 tls x86_64 haswell xeon_phi avx512_1 aarch64 atomics power8 "  \
	"power9 power10 altivec dfp"

enum { MOST_LOADER_DEPTH = 4 };

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_LOADER_DEPTH
static bool loaders_folder_is_trusted(const char *folder, int depth, struct distrust *why)
{
	const char *names = FOR_THIS_PROCESSOR;
	char name[32], below[PATH_MAX];
	bool is_trusted = trust_folder_with(folder, ANY_LIBRARY, why);

	while (is_trusted && depth < MOST_LOADER_DEPTH && text_next_item(&names, ' ', name, sizeof(name))) {
		TEXT_FORMAT(below, "%s/%s", folder, name);
		is_trusted = faccessat(AT_FDCWD, below, F_OK, AT_SYMLINK_NOFOLLOW) != 0 ||
			     loaders_folder_is_trusted(below, depth + 1, why);
	}
	return is_trusted;
}

static bool library_folder_is_trusted(const char *folder, struct distrust *why)
{
	return loaders_folder_is_trusted(folder, 0, why);
}

static bool settings_folder_is_trusted(const char *folder, struct distrust *why)
{
	return trust_folder_with(folder, "ucx.conf", why);
}

/* libibverbs adds a suffix such as "-rdmav34.so" to it. */
static bool provider_is_trusted(const char *stem, struct distrust *why)
{
	char copy[PATH_MAX];

	TEXT_COPY(copy, stem);
	return trust_folder_with(dirname(copy), "*-rdmav*.so", why);
}

bool variables_are_trusted(const struct variables *variables, struct distrust *why)
{
	static const struct {
		const char *name, *separators;
		bool (*is_trusted)(const char *path, struct distrust *why);
	} lists[] = {
		{"LD_LIBRARY_PATH", ":;", library_folder_is_trusted},
		{"LD_PRELOAD", ": ", trust_path_if_present},
		{"LD_AUDIT", ":", trust_path_if_present},
		{"RDMAV_DRIVERS", ":;", provider_is_trusted},
		{"IBV_DRIVERS", ":;", provider_is_trusted},
		{"UCX_MODULE_DIR", "", library_folder_is_trusted},
		{"UCX_PLUGIN_PATH", ":", library_folder_is_trusted},
		{"FI_PROVIDER_PATH", ":@+", library_folder_is_trusted},
		{"UCX_CONFIG_DIR", "", settings_folder_is_trusted},
	};
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const char *rest = variables_get(variables, lists[i].name);

		for (size_t length; rest && rest[0]; rest += length + (rest[length] != '\0')) {
			length = strcspn(rest, lists[i].separators);
			/* Probes run in the root folder. */
			TEXT_FORMAT(path, "%s%.*s", rest[0] == '/' ? "" : "/", (int)length, rest);
			if (!lists[i].is_trusted(path, why))
				return false;
		}
	}
	return true;
}

static bool modules_and_settings_are_trusted(const char *folder, struct distrust *why)
{
	char modules[PATH_MAX], settings[PATH_MAX];

	TEXT_FORMAT(modules, "%s/ucx", folder);
	TEXT_FORMAT(settings, "%s/../etc/ucx/ucx.conf", folder);
	return trust_folder_with(modules, ANY_LIBRARY, why) && trust_path_if_present(settings, why);
}

static bool systems_build_is_trusted(struct distrust *why)
{
	static const char *const folders[] = {UCX_SYSTEM_FOLDERS};
	char folder[PATH_MAX], library[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		TEXT_FORMAT(folder, "/%s", folders[i]);
		TEXT_FORMAT(library, "%s/" UCX_LIBRARY, folder);
		if (access(library, F_OK) == 0 && !(trust_folder_with(folder, "libuc[mpst].so*", why) &&
						    modules_and_settings_are_trusted(folder, why)))
			return false;
	}
	return true;
}

bool ucx_is_trusted(const char *folder, const struct variables *variables, struct distrust *why)
{
	/* A named folder comes first in the library path, so any library there may be loaded. */
	bool is_trusted =
		folder ? library_folder_is_trusted(folder, why) && modules_and_settings_are_trusted(folder, why)
		       : systems_build_is_trusted(why);

	return is_trusted && trust_path_if_present("/etc/ucx/ucx.conf", why) &&
	       variables_are_trusted(variables, why);
}
