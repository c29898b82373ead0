/*
 * An archive whose entries the input chooses is refused, or unpacked so that no link leads out of its folder.
 * That folder lies so deep in the scratch folder that no such archive could climb out of both.
 */
#include <ftw.h>
#include <sys/stat.h>

#include "admin/capture/source.h"
#include "admin/capture/tree.h"
#include "tests/fuzz/support.h"

enum { MOST_ENTRIES = 6, MOST_PARTS = 4 };

static struct source source;

static char *choose_path(struct choices *choices, struct arena *arena)
{
	static const char *const parts[] = {"a", "b", "sys", "..", ".", "", CAPTURE_MANIFEST};
	char path[128] = "";

	for (unsigned count = 1 + choose(choices, MOST_PARTS); count > 0; count--)
		TEXT_JOIN(path, "/", parts[choose(choices, COUNT_OF(parts))]);
	return arena_text(arena, path);
}

static int check_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	char real[PATH_MAX];

	(void)type, (void)place;
	REQUIRE(!realpath(path, real) || text_starts(real, source.scratch));
	REQUIRE(!S_ISCHR(status->st_mode) && !(status->st_mode & S_ISUID));
	return 0;
}

static void go_deep(void)
{
	static char folder[4 * MOST_ENTRIES * MOST_PARTS];

	if (folder[0])
		return;
	while (TEXT_JOIN(folder, "/", "d") && strlen(folder) + 3 < sizeof(folder))
		mkdir(folder, 0700);
	mkdir(folder, 0700);
	setenv("TMPDIR", folder, 1);
}

void fuzz(char *input, size_t size)
{
	static const mode_t modes[] = {S_IFLNK | 0777, S_IFDIR, S_IFREG | 04755, S_IFIFO | 0644, S_IFCHR};
	struct choices choices = {input, size};
	struct tree_entry entries[MOST_ENTRIES];
	struct tree tree = {.entries = entries, .count = choose(&choices, MOST_ENTRIES + 1)};
	char manifest[] = "format=1\nnode=cn1\n";
	struct error error;
	size_t packed_size;

	go_deep();
	for (size_t i = 0; i < tree.count; i++) {
		entries[i] = (struct tree_entry){.mode = modes[choose(&choices, COUNT_OF(modes))]};
		entries[i].path = choose_path(&choices, &tree.arena);
		entries[i].content = choose_path(&choices, &tree.arena);
	}
	if (choose(&choices, 4) == 1)
		damage(&choices, manifest, sizeof(manifest) - 1);

	char *packed = tree_pack(&tree, "cn1", manifest, &packed_size, &error);

	if (packed && source_open(&source, file_with(packed, packed_size), &error)) {
		REQUIRE(!source.has_manifest || node_name_is_valid(source.node));
		REQUIRE(nftw(source.scratch, check_entry, 16, FTW_PHYS) == 0);
		source_close(&source);
	}
	free(packed);
	arena_free(&tree.arena);
}
