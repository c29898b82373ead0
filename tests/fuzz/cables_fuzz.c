/* The site's map, lldpcli's output and a capture's file of cables: whatever they hold, a ticket is one line. */
#include "admin/capture/cables.h"
#include "policy/ticket.h"
#include "probe/cable/lldp.h"
#include "probe/cable/map.h"
#include "record/cables.h"
#include "tests/fuzz/support.h"

static void check_cable(const struct cable *cable, const char *port)
{
	char text[TICKET_BYTES];

	ticket_describe(cable, text, sizeof(text));
	REQUIRE(is_one_line(text));
	for (size_t i = 0; ticket_command(CODE_PORT_MTU, i, &(struct ticket_subject){"cn1", port, cable}, text);
	     i++)
		REQUIRE(is_one_line(text) && !strpbrk(text, "$`;|&<>'\"\\(*"));
}

static void as_map(const char *input, size_t size)
{
	static struct cable_map map;

	REQUIRE(cable_map_parse("map", input, size, "cn1", &map) == !map.error.text[0]);
	REQUIRE(is_one_line(map.error.text));
	for (size_t i = 0; i < map.count; i++)
		check_cable(&map.rows[i].told, map.rows[i].port);
}

static void as_neighbours(const char *input)
{
	json_object *neighbours = lldp_parse(input);
	struct cable told;

	if (neighbours && lldp_find_switch(neighbours, "eth1,eth0", &told))
		check_cable(&told, NULL);
	json_object_put(neighbours);
}

static void anonymize(const char *text)
{
	struct addresses addresses = {0};
	struct numbering words = {0}, interfaces = {0};
	FILE *out = memory_check(fopen("/dev/null", "w"));

	cables_write_anonymized(&(struct stand_ins){&addresses, &words, &interfaces}, text, out);
	fclose(out);
	free(addresses.seen);
	numbering_free(&words);
	numbering_free(&interfaces);
}

static void as_stored(const char *input)
{
	static struct known_cables known, again;

	if (!cables_from_text(input, &known))
		return;
	for (size_t i = 0; i < known.count; i++)
		check_cable(&known.items[i].cable, known.items[i].port);

	char *text = cables_to_text(&known);

	REQUIRE(cables_from_text(text, &again));

	char *text_again = cables_to_text(&again);

	REQUIRE(text_equal(text, text_again));
	anonymize(text);
	free(text);
	free(text_again);
}

void fuzz(char *input, size_t size)
{
	as_map(input, size);
	as_neighbours(input);
	as_stored(input);
}
