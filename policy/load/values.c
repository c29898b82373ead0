#include "policy/load/values.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "policy/address.h"
#include "policy/policy.h"
#include "util/hash.h"

#define LARGEST_QUANTITY 1e15

enum { MOST_RATE_MBPS = 25600000, HOST_PIECE_BYTES = 128 };

struct unit {
	const char *spellings; /* each between bars */
	double factor;
};

static const struct unit time_units[] = {
	{"|ms|msec|", 1},
	{"|s|sec|secs|second|seconds|", 1e3},
	{"|m|min|mins|minute|minutes|", 60e3},
	{"|h|hr|hour|hours|", 3600e3},
	{"|d|day|days|", 86400e3},
	{0},
};
static const struct unit size_units[] = {{"||b|", 1}, {"|k|kb|kib|", 1024}, {"|m|mb|mib|", 1048576}, {0}};
static const struct unit rate_units[] = {{"||g|gb|gb/s|gb/sec|gbps|gbit|gbit/s|", 1000}, {0}};
static const struct unit width_units[] = {{"||x|", 1}, {0}};
static const struct unit percent_units[] = {{"|%|", 1}, {0}};

/* NOT_KNOWN if the spelling is none of the units'. */
static double unit_factor(const char *spelling, const struct unit *units)
{
	char barred[32];

	if (strchr(spelling, '|') || !TEXT_FORMAT(barred, "|%s|", spelling + strspn(spelling, " ")))
		return NOT_KNOWN;
	for (; units->spellings; units++)
		if (strcasestr(units->spellings, barred))
			return units->factor;
	return NOT_KNOWN;
}

/* A decimal number, then one of the units; or NOT_KNOWN, which is below every limit. */
static double parse_quantity(const char *text, const struct unit *units)
{
	size_t length = strspn(text, "0123456789.");
	char *end;
	double number = strtod(text, &end), factor = unit_factor(end, units);

	if (length == 0 || end != text + length || factor < 0 || number * factor >= LARGEST_QUANTITY)
		return NOT_KNOWN;
	return number * factor;
}

static void set_wide(struct reader *reader, int64_t *out, int64_t value)
{
	if (*out != value)
		reader_hash(reader, "", (uint64_t)value);
	*out = value;
}

static void set_int(struct reader *reader, int *out, int64_t value)
{
	set_wide(reader, &(int64_t){*out}, value);
	*out = (int)value;
}

void read_section(struct reader *reader, yaml_node_t *node, void *out)
{
	reader_mapping(reader, node, reader->key->keys, out);
}

void read_text(struct reader *reader, yaml_node_t *node, void *out)
{
	reader_hash(reader, *(char **)out = reader_line(reader, node), 0);
}

void read_text_any_case(struct reader *reader, yaml_node_t *node, void *out)
{
	reader_hash_any_case(reader, *(char **)out = reader_line(reader, node), 0);
}

void read_choice(struct reader *reader, yaml_node_t *node, void *out)
{
	set_int(reader, out, reader_choose(reader, node, reader->key->choices));
}

void read_choices(struct reader *reader, yaml_node_t *node, void *out)
{
	size_t count;
	yaml_node_t **items = reader_items(reader, node, &count);
	unsigned bits = 0;

	for (size_t i = 0; i < count; i++)
		bits |= BIT(reader_choose(reader, items[i], reader->key->choices));
	set_int(reader, out, bits);
}

void read_flag(struct reader *reader, yaml_node_t *node, void *out)
{
	static const char *const names[] = {"false", "true", "no", "yes", "off", "on", NULL};
	bool *flag = out, value = reader_choose(reader, node, names) % 2 == 1;

	set_wide(reader, &(int64_t){*flag}, value);
	*flag = value;
}

void read_count(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);
	int64_t count = 0;

	if (!text_to_number(text, 10, reader->key->most, &count) || count < reader->key->least)
		reader_fail(reader, node, "'%s' is no whole number from %d to %d", text, (int)reader->key->least,
			    (int)reader->key->most);
	set_int(reader, out, count);
}

void read_duration(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);
	double ms = text_equal(text, "0") ? 0 : parse_quantity(text, time_units);

	if (ms < 0)
		reader_fail(reader, node, "'%s' is no duration; give a number and a unit, like 500ms, 3s or 5m",
			    text);
	else if (ms < (double)reader->key->least || ms > (double)reader->key->most)
		reader_fail(reader, node, "'%s' is outside the limits of %gs to %.0fs", text,
			    (double)reader->key->least / 1000, (double)reader->key->most / 1000);
	set_wide(reader, out, (int64_t)(ms + 0.01));
}

/* `wanted` completes "'TEXT' is no ...". */
static int64_t quantity_up_to(struct reader *reader, yaml_node_t *node, const struct unit *units, double most,
			      const char *wanted)
{
	const char *text = reader_text(reader, node);
	double number = parse_quantity(text, units);

	if (number < 1 || number > most)
		reader_fail(reader, node, "'%s' is no %s", text, wanted);
	return (int64_t)(number + 0.01);
}

void read_latency(struct reader *reader, yaml_node_t *node, void *out)
{
	static const struct unit units[] = {{"|ns|", 1}, {"|us|usec|\u00b5s|\u03bcs|", 1e3}, {"|ms|", 1e6}, {0}};

	set_int(reader, out, quantity_up_to(reader, node, units, 1e9, "latency up to a second, like 5us"));
}

void read_size(struct reader *reader, yaml_node_t *node, void *out)
{
	set_wide(reader, out, quantity_up_to(reader, node, size_units, 64 << 20, "size from 1 byte to 64MiB"));
}

void read_rate(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);

	if (strstr(text, "GB"))
		reader_fail(reader, node, "'%s' could mean bytes or bits; give the rate in Gb/s", text);
	set_int(reader, out,
		quantity_up_to(reader, node, rate_units, MOST_RATE_MBPS, "rate in Gb/s, like 200 or 200Gb/s"));
}

void read_width(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);
	double lanes = parse_quantity(text + (text[0] == 'x' || text[0] == 'X'), width_units);

	if (lanes != 1 && lanes != 2 && lanes != 4 && lanes != 8 && lanes != 12)
		reader_fail(reader, node, "'%s' is no link width: 1x, 2x, 4x, 8x or 12x", text);
	set_int(reader, out, (int64_t)lanes);
}

void read_mtu(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);
	bool is_auto = strcasecmp(text, "auto") == 0;
	double bytes = is_auto ? MTU_AUTO : parse_quantity(text, size_units);

	/* Verbs also have 256, but UCX refuses it. */
	if (!is_auto && bytes != 512 && bytes != 1024 && bytes != 2048 && bytes != 4096)
		reader_fail(reader, node,
			    "'%s' is no path MTU: 512, 1024, 2048 or 4096 (Ethernet's 1500 carries 1024, "
			    "and 9000 carries 4096)",
			    text);
	set_int(reader, out, (int64_t)bytes);
}

void read_pkey(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);
	bool is_hex = strncasecmp(text, "0x", 2) == 0;
	int64_t pkey = 0;

	/* Tools that rewrite YAML turn 0x8001 into 32769. Fewer digits could be either base. */
	if ((!is_hex && strlen(text) != 5) || !text_to_number(text, is_hex ? 16 : 10, 0xffff, &pkey) ||
	    !(pkey & PKEY_PARTITION))
		reader_fail(reader, node, "'%s' is no partition key in hexadecimal, like 0x8001", text);
	set_int(reader, out, pkey);
}

void read_date(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);
	struct tm written = {0};
	const char *end = strptime(text, "%Y-%m-%d", &written);
	struct tm normal = written;

	if (!end || *end || written.tm_year < 100 || timegm(&normal) < 0 || normal.tm_mday != written.tm_mday)
		reader_fail(reader, node, "'%s' is no date written as YYYY-MM-DD", text);
	set_int(reader, out, (written.tm_year + 1900) * 10000 + (written.tm_mon + 1) * 100 + written.tm_mday);
}

static void read_portion(struct reader *reader, yaml_node_t *node, read_function *read_amount,
			 struct portion *portion)
{
	const char *text = reader_text(reader, node);
	double percent = parse_quantity(text, percent_units);
	char digits[32];

	TEXT_FORMAT(digits, "%.17g", percent);
	if (!strchr(text, '%'))
		read_amount(reader, node, &portion->amount);
	else if (percent < 0 || percent > 100)
		reader_fail(reader, node, "'%s' is no share from 0%% to 100%%", text);
	else if (percent != portion->percent)
		reader_hash(reader, digits, 0);
	*portion = (struct portion){percent, percent < 0 ? portion->amount : NOT_KNOWN};
}

void read_budget(struct reader *reader, yaml_node_t *node, void *out)
{
	read_portion(reader, node, read_count, out);
}

void read_bandwidth(struct reader *reader, yaml_node_t *node, void *out)
{
	read_portion(reader, node, read_rate, out);
}

void read_growth(struct reader *reader, yaml_node_t *node, void *out)
{
	struct counter_limit *limit = out;
	const char *text = reader_text(reader, node), *slash = strchr(text, '/');
	double ms =
		slash ? MAX(unit_factor(slash + 1, time_units), parse_quantity(slash + 1, time_units)) : NOT_KNOWN;
	int64_t growth = 0;
	char count[24];

	if (ms < 1000 || !TEXT_FORMAT(count, "%.*s", (int)(slash - text), text) ||
	    !text_to_number(text_trim(count), 10, INT32_MAX, &growth))
		reader_fail(reader, node, "'%s' is no growth over time, like 120/h or 5/10m", text);
	else if (growth != limit->growth || (int64_t)ms != limit->period_ms)
		reader_hash_any_case(reader, limit->name,
				     hash_term(hash_term(HASH_START, (uint64_t)growth), (uint64_t)ms));
	*limit = (struct counter_limit){limit->name, growth, (int64_t)ms};
}

void read_port_span(struct reader *reader, yaml_node_t *node, void *out)
{
	struct port_span *span = out;
	char *to = reader_text(reader, node), *from = text_trim(strsep(&to, "-"));
	int64_t first = 0, last = 0;

	if (!text_to_number(from, 10, UINT16_MAX, &first) ||
	    !text_to_number(to ? text_trim(to) : from, 10, UINT16_MAX, &last) || first == 0 || last < first)
		reader_fail(reader, node, "expected a range of TCP ports, like 6830-6861");
	else if (first != span->first || last != span->last)
		reader_hash(reader, "", (uint64_t)(first << 16 | last));
	*span = (struct port_span){(int)first, (int)last};
}

static bool parse_subnet(const char *text, struct subnet *subnet)
{
	const char *slash = strchr(text, '/');
	char address[INET6_ADDRSTRLEN];
	int64_t bits;

	if (!slash || !TEXT_FORMAT(address, "%.*s", (int)(slash - text), text))
		return false;
	if (inet_pton(AF_INET, address, subnet->address + 12) == 1 && text_to_number(slash + 1, 10, 32, &bits)) {
		subnet->address[10] = subnet->address[11] = 0xff;
		bits += 96;
	} else if (inet_pton(AF_INET6, address, subnet->address) != 1 ||
		   !text_to_number(slash + 1, 10, 128, &bits)) {
		return false;
	}
	subnet->prefix_bits = (int)bits;
	return true;
}

void read_subnet(struct reader *reader, yaml_node_t *node, void *out)
{
	struct subnet *subnet = out;
	char address[INET6_ADDRSTRLEN];

	subnet->text = reader_line(reader, node);
	if (!parse_subnet(subnet->text, subnet))
		reader_fail(reader, node, "'%s' is no subnet like 10.20.0.0/16 or fd00::/64", subnet->text);
	reader_hash(reader, inet_ntop(AF_INET6, subnet->address, address, sizeof(address)),
		    (uint64_t)subnet->prefix_bits);
}

void read_hosts(struct reader *reader, yaml_node_t *node, void *out)
{
	struct hosts **hosts = out;
	size_t count, size = 1;
	yaml_node_t **items = reader_items(reader, node, &count);
	char **parts = arena_new(reader->arena, count, sizeof(*parts));
	struct error problem;

	for (size_t i = 0; i < count; i++) {
		parts[i] = reader_text(reader, items[i]);
		size += strlen(parts[i]) + 1;
	}

	char *joined = arena_new(reader->arena, size, 1), *end = joined;

	for (size_t i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, i ? "," : ""), text_lower(parts[i]));
	if (!reader_spend(reader, node, hosts_pieces(joined) * HOST_PIECE_BYTES))
		return;
	*hosts = hosts_parse(joined, &problem);
	if (!*hosts) {
		reader_fail(reader, node, "%s", problem.text);
		return;
	}

	char *folded = hosts_text(*hosts);

	reader_hash(reader, folded, 0);
	free(folded);
}
