#include "probe/cable/map.h"

#include <csv.h>
#include <stdlib.h>
#include <strings.h>

#include "policy/hosts.h"
#include "util/array.h"
#include "util/child.h"
#include "util/file.h"
#include "util/library.h"
#include "util/memory.h"
#include "util/trust.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CSV_FUNCTIONS(each) each(csv_init) each(csv_set_opts) each(csv_parse) each(csv_fini) each(csv_free)

static struct {
	CSV_FUNCTIONS(LIBRARY_MEMBER)
} csv;

enum column { NODE, PORT, SWITCH, SWITCH_PORT, SWITCH_ID, SERIAL, COLUMNS, REQUIRED_COLUMNS = SWITCH_ID };
enum { LONGEST_CELL = 4096 };

#define ROOM_IN(member) (sizeof(((struct map_row *)0)->member) - 1)

static const struct {
	const char *name;
	size_t longest;
} columns[COLUMNS] = {
	{"node", LONGEST_CELL},
	{"port", ROOM_IN(port)},
	{"switch", ROOM_IN(told.switch_name)},
	{"switch_port", ROOM_IN(told.switch_port)},
	{"switch_id", ROOM_IN(told.switch_id)},
	{"serial", ROOM_IN(told.serial)},
};

struct reader {
	const char *title;
	char node[LONGEST_NODE_NAME];
	struct cable_map *map;
	size_t header_width;	/* 0 until the header has been read */
	size_t places[COLUMNS]; /* counted from 1; 0 for one that the header lacks */

	/* The row in hand. */
	size_t line, width, filled_width;
	bool is_remark, has_begun;
	char cells[COLUMNS][LONGEST_CELL + 2];
};

/* Only the first mistake is told. Is false. */
static PRINTF_LIKE(2) bool refuse(struct reader *reader, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *what = memory_format(format, values);
	va_end(values);

	if (!reader->map->error.text[0])
		error_set(&reader->map->error, "%s:%zu: %s", reader->title, reader->line, what);
	free(what);
	return false;
}

static void take_heading(struct reader *reader, char *heading)
{
	for (char *gap = heading; (gap = strpbrk(gap, " -"));)
		*gap = '_';
	for (enum column column = 0; column < COLUMNS; column++) {
		if (strcasecmp(heading, columns[column].name) != 0)
			continue;
		if (reader->places[column])
			refuse(reader, "the column %s is there twice", columns[column].name);
		reader->places[column] = reader->width;
	}
}

static void take_cell(void *bytes, size_t size, void *context)
{
	struct reader *reader = context;
	char cell[LONGEST_CELL + 2];

	/* A lone quote is text, as in 3" patch. But one that has left its cell open would swallow the next rows. */
	if (size && strchr(bytes, '"') && strpbrk(bytes, "\r\n"))
		refuse(reader,
		       "a cell ends here that has both a quote and a line's end; a quote above is out of place");
	TEXT_COPY(cell, size ? bytes : "");
	/* Text that was pasted from a web page can end in a no-break space. */
	for (char *space = cell; (space = strstr(space, "\xc2\xa0"));)
		space[0] = space[1] = ' ';
	text_trim(cell);
	reader->is_remark |= ++reader->width == 1 && cell[0] == '#';
	if (reader->is_remark || !cell[0])
		return;
	reader->filled_width = reader->width;
	if (!reader->header_width)
		take_heading(reader, cell);
	for (enum column column = 0; reader->header_width && column < COLUMNS; column++)
		if (reader->places[column] == reader->width)
			TEXT_COPY(reader->cells[column], cell);
}

static void end_header(struct reader *reader)
{
	for (enum column column = 0; column < REQUIRED_COLUMNS; column++)
		if (!reader->places[column])
			refuse(reader,
			       "found no column %s; the first row must be the header, with commas between "
			       "node, port, switch and switch_port",
			       columns[column].name);
	reader->header_width = reader->width;
}

static bool is_sound(struct reader *reader)
{
	if (reader->filled_width > reader->header_width)
		return refuse(reader,
			      "the row has %zu cells and the header %zu; put quotes around a cell with a comma",
			      reader->filled_width, reader->header_width);
	for (enum column column = 0; column < COLUMNS; column++) {
		if (column < REQUIRED_COLUMNS && reader->places[column] > reader->width)
			return refuse(reader, "the row ends before its %s", columns[column].name);
		if (strlen(reader->cells[column]) > columns[column].longest)
			return refuse(reader, "a %s is limited to %zu bytes", columns[column].name,
				      columns[column].longest);
		text_clean(reader->cells[column]);
	}
	if (!reader->cells[NODE][0])
		return refuse(reader, "the row names no node");
	return true;
}

/* Most rows name one node, and are spared Slurm's parser. */
static bool is_of_node(struct reader *reader)
{
	const char *nodes = text_lower(reader->cells[NODE]);
	struct error error;

	if (!nodes[strspn(nodes, "abcdefghijklmnopqrstuvwxyz0123456789-_.")])
		return text_equal(nodes, reader->node);

	struct hosts *hosts = hosts_parse(nodes, &error);
	bool is_among = hosts && hosts_find(hosts, reader->node) >= 0;

	if (!hosts)
		refuse(reader, "%s", error.text);
	hosts_free(hosts);
	return is_among;
}

static void keep_row(struct reader *reader)
{
	struct cable_map *map = reader->map;
	struct map_row row;

	memset(&row, 0, sizeof(row));
	row.line = reader->line;
	TEXT_COPY(row.port, text_lower(reader->cells[PORT]));
	TEXT_COPY(row.told.switch_name, reader->cells[SWITCH]);
	TEXT_COPY(row.told.switch_port, reader->cells[SWITCH_PORT]);
	TEXT_COPY(row.told.switch_id, reader->cells[SWITCH_ID]);
	TEXT_COPY(row.told.serial, reader->cells[SERIAL]);
	for (const struct map_row *other = map->rows; other < map->rows + map->count; other++) {
		if (!text_equal(other->port, row.port))
			continue;
		if (!text_equal(other->told.switch_name, row.told.switch_name) ||
		    !text_equal(other->told.switch_port, row.told.switch_port) ||
		    !text_equal(other->told.switch_id, row.told.switch_id))
			refuse(reader, "line %zu gives this port of %s another switch or port", other->line,
			       reader->node);
		return;
	}
	if (map->count == COUNT_OF(map->rows))
		refuse(reader, "a node is limited to %d rows", MAP_MOST_ROWS_OF_NODE);
	else
		map->rows[map->count++] = row;
}

static void end_row(int terminator, void *context)
{
	struct reader *reader = context;

	(void)terminator;
	if (reader->filled_width && !reader->header_width)
		end_header(reader);
	/* A row without a switch is a port that is not cabled yet. */
	else if (reader->filled_width && is_sound(reader) && is_of_node(reader) &&
		 (reader->cells[SWITCH][0] || reader->cells[SWITCH_ID][0]))
		keep_row(reader);
	reader->width = reader->filled_width = 0;
	reader->is_remark = reader->has_begun = false;
	for (enum column column = 0; column < COLUMNS; column++)
		reader->cells[column][0] = '\0';
}

/* A line at a time, so that a message can name it. */
static void read_lines(struct reader *reader, struct csv_parser *parser, const char *text)
{
	for (size_t length; *text && !reader->map->error.text[0]; text += length) {
		length = strcspn(text, "\r\n");
		length += text_starts(text + length, "\r\n") ? 2 : text[length] != '\0';
		reader->line++;
		/* A remark is no CSV, and may hold any quote. */
		if (!reader->has_begun && text[strspn(text, " \t")] == '#')
			continue;
		reader->has_begun = true;
		if (csv.csv_parse(parser, text, length, take_cell, end_row, reader) != length)
			refuse(reader, "there is no memory for this row");
	}
	/* Only a strict parser tells of a quote that is still open. */
	csv.csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
	if (!reader->map->error.text[0] && csv.csv_fini(parser, take_cell, end_row, reader) != 0)
		refuse(reader, "the file ends inside quotes");
	if (!reader->header_width)
		refuse(reader, "there is no header, such as node,port,switch,switch_port");
}

bool cable_map_parse(const char *title, const char *text, size_t size, const char *node, struct cable_map *map)
{
	void *library = dlopen("libcsv.so.3", RTLD_NOW);
	struct csv_parser parser;

	map->error.text[0] = '\0';
	map->count = 0;
#define FIND(name) &&library_find(library, #name, &csv.name)
	if (!(library CSV_FUNCTIONS(FIND)))
		return error_set(&map->error, "%s: %s", title, dlerror());
	if (strlen(text) != size)
		return error_set(&map->error,
				 "%s: it has zero bytes, as UTF-16 and a workbook do; save it as CSV in UTF-8",
				 title);

	struct reader *reader = memory_new(1, sizeof(*reader));

	reader->title = title;
	reader->map = map;
	TEXT_COPY(reader->node, node);
	text_lower(reader->node);
	csv.csv_init(&parser, CSV_REPALL_NL | CSV_APPEND_NULL);
	read_lines(reader, &parser, text + (text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
	csv.csv_free(&parser);
	free(reader);
	return !text_clean(map->error.text)[0];
}

struct loading {
	const char *path, *node;
	struct cable_map *map;
};

static void load_in_child(void *context, int out)
{
	const struct loading *loading = context;
	struct cable_map *map = loading->map;
	struct distrust why;
	char *text = NULL;
	size_t size;

	if (trust_is_needed() && !trust_path(loading->path, &why))
		map->error = why.error;
	else if ((text = file_read_whole(loading->path, MAP_MOST_BYTES, &size, &map->error)))
		cable_map_parse(loading->path, text, size, loading->node, map);
	free(text);
	file_write_all(out, map, sizeof(*map));
}

bool cable_map_load(const char *path, const char *node, int64_t allowed_ms, struct cable_map *map)
{
	error_set(&map->error, "%s: it was not read in time", path);
	child_ask(load_in_child, &(struct loading){path, node, map}, allowed_ms, map, sizeof(*map));
	return !map->error.text[0];
}

const struct cable *cable_map_find(const struct cable_map *map, const struct known_cable *known)
{
	char device[sizeof(known->port)], lowest[sizeof(known->lower_interfaces)];
	const char *names[] = {known->port, known->cable.interface, lowest, device};

	TEXT_FORMAT(device, "%.*s", (int)strcspn(known->port, ":"), known->port);
	TEXT_FORMAT(lowest, "%.*s", (int)strcspn(known->lower_interfaces, ","), known->lower_interfaces);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		for (size_t j = 0; names[i][0] && j < map->count; j++)
			if (strcasecmp(map->rows[j].port, names[i]) == 0)
				return &map->rows[j].told;
	for (size_t j = 0; j < map->count; j++)
		if (!map->rows[j].port[0])
			return &map->rows[j].told;
	return NULL;
}
