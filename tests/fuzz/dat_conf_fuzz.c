/* A job's registry is made of entries' lines, so each line alone must be that entry again. */
#include "policy/dat_conf.h"
#include "tests/fuzz/support.h"

static void check_entry(const struct dat_entry *entry)
{
	static const struct port_facts port = {
		.device.name = "mlx4_0",
		.number = 1,
		.link = {.netdev = "ib0", .ipv4_known = true, .ipv4 = {10, 20, 0, 1}}};
	size_t size = strlen(entry->line) + 3;
	char *registry = memory_new(size, 1);
	struct dat_conf alone;

	text_format(registry, size, "\n%s\n", entry->line);
	dat_conf_parse(registry, &alone);
	REQUIRE(alone.count == 1 && !alone.first_bad_line && !alone.has_windows_form);

	const struct dat_entry *again = alone.entries;

	REQUIRE(text_equal(again->name, entry->name) && text_equal(again->library, entry->library));
	REQUIRE(again->major == entry->major && dat_entry_fits(again, &port) == dat_entry_fits(entry, &port));
	REQUIRE(entry->port >= 0);
	arena_free(&alone.arena);
	free(registry);
}

void fuzz(char *input, size_t size)
{
	struct dat_conf conf;

	dat_conf_parse(input, &conf);
	REQUIRE(conf.first_bad_line <= size);
	for (size_t i = 0; i < conf.count; i++)
		check_entry(&conf.entries[i]);
	arena_free(&conf.arena);
}
