#include "policy/load/values.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "policy/address.h"
#include "policy/policy.h"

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

static bool unit_factor(const char *spelling, const struct unit *units, double *factor)
{
	char barred[32];

	if (strchr(spelling, '|') || !TEXT_FORMAT(barred, "|%s|", spelling + strspn(spelling, " ")))
		return false;
	for (; units->spellings; units++) {
		if (strcasestr(units->spellings, barred)) {
			*factor = units->factor;
			return true;
		}
	}
	return false;
}

/* A decimal number, then one of the units. */
static bool parse_quantity(const char *text, const struct unit *units, double *quantity)
{
	size_t length = strspn(text, "0123456789.");
	double factor;
	char *end;
	double number = strtod(text, &end);

	if (length == 0 || end != text + length || !unit_factor(end, units, &factor))
		return false;
	*quantity = number * factor;
	return *quantity < LARGEST_QUANTITY;
}

bool read_section(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	return reader_mapping(reader, node, key->keys, out);
}

bool read_text(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);

	(void)key;
	for (const char *at = text; at && *at; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			return reader_fail(reader, node, "holds a line break or another control character");
	*(const char **)out = text;
	return text != NULL;
}

bool read_texts(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct texts *texts = out;
	yaml_node_t **items = reader_bounded_items(reader, node, (size_t)key->most, &texts->count);

	if (!items)
		return false;
	texts->items = arena_new(reader->arena, texts->count, sizeof(*texts->items));
	for (size_t i = 0; i < texts->count; i++)
		if (!read_text(reader, items[i], key, &texts->items[i]))
			return false;
	return true;
}

bool read_choice(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	int choice = reader_choose(reader, node, key->choices);

	*(unsigned *)out = (unsigned)choice;
	return choice >= 0;
}

bool read_choices(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	size_t count;
	yaml_node_t **items = reader_items(reader, node, &count);
	unsigned *bits = out;

	*bits = 0;
	for (size_t i = 0; items && i < count; i++) {
		int choice = reader_choose(reader, items[i], key->choices);

		if (choice < 0)
			return false;
		*bits |= BIT(choice);
	}
	return items != NULL;
}

bool read_flag(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	static const char *const names[] = {"false", "true", "no", "yes", "off", "on", NULL};
	int choice = reader_choose(reader, node, names);

	(void)key;
	*(bool *)out = choice % 2 == 1;
	return choice >= 0;
}

bool read_count(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	int64_t count;

	if (!text)
		return false;
	if (!text_to_number(text, 10, key->most, &count) || count < key->least)
		return reader_fail(reader, node, "'%s' is no whole number from %d to %d", text, (int)key->least,
				   (int)key->most);
	*(int *)out = (int)count;
	return true;
}

bool read_duration(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	double ms = 0;

	if (!text)
		return false;
	if (!text_equal(text, "0") && !parse_quantity(text, time_units, &ms))
		return reader_fail(reader, node,
				   "'%s' is no duration; give a number and a unit, like 500ms, 3s or 5m", text);
	if (ms < (double)key->least || ms > (double)key->most)
		return reader_fail(reader, node, "'%s' is outside the limits of %gs to %.0fs", text,
				   (double)key->least / 1000, (double)key->most / 1000);
	*(int64_t *)out = (int64_t)(ms + 0.01);
	return true;
}

bool read_latency(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	static const struct unit units[] = {{"|ns|", 1}, {"|us|usec|\u00b5s|\u03bcs|", 1e3}, {"|ms|", 1e6}, {0}};
	const char *text = reader_text(reader, node);
	double ns;

	(void)key;
	if (!text)
		return false;
	if (!parse_quantity(text, units, &ns) || ns < 1 || ns > 1e9)
		return reader_fail(reader, node, "'%s' is no latency up to a second, like 5us", text);
	*(int *)out = (int)(ns + 0.01);
	return true;
}

bool read_size(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	double bytes;

	if (!text)
		return false;
	if (!parse_quantity(text, size_units, &bytes) || bytes < 1 || bytes > (double)key->most)
		return reader_fail(reader, node, "'%s' is no size from 1 byte to %dMiB", text,
				   (int)(key->most >> 20));
	*(int64_t *)out = (int64_t)bytes;
	return true;
}

bool read_rate(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	double mbps;

	(void)key;
	if (!text)
		return false;
	if (strstr(text, "GB"))
		return reader_fail(reader, node, "'%s' could mean bytes or bits; give the rate in Gb/s", text);
	if (!parse_quantity(text, rate_units, &mbps) || mbps < 1 || mbps > MOST_RATE_MBPS)
		return reader_fail(reader, node, "'%s' is no rate in Gb/s, like 200 or 200Gb/s", text);
	*(int *)out = (int)(mbps + 0.01);
	return true;
}

bool read_width(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	double lanes;

	(void)key;
	if (!text)
		return false;
	if (!parse_quantity(text + (text[0] == 'x' || text[0] == 'X'), width_units, &lanes) ||
	    (lanes != 1 && lanes != 2 && lanes != 4 && lanes != 8 && lanes != 12))
		return reader_fail(reader, node, "'%s' is no link width: 1x, 2x, 4x, 8x or 12x", text);
	*(int *)out = (int)lanes;
	return true;
}

bool read_mtu(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	double bytes;

	(void)key;
	if (!text)
		return false;
	/* Verbs also have 256, but UCX refuses it. */
	if (!parse_quantity(text, size_units, &bytes) ||
	    (bytes != 512 && bytes != 1024 && bytes != 2048 && bytes != 4096))
		return reader_fail(reader, node,
				   "'%s' is no path MTU: 512, 1024, 2048 or 4096 (Ethernet's 1500 carries 1024, "
				   "and 9000 carries 4096)",
				   text);
	*(int *)out = (int)bytes;
	return true;
}

bool read_pkey(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	int64_t pkey;

	(void)key;
	if (!text)
		return false;
	/* Tools that rewrite YAML turn 0x8001 into 32769. Fewer digits could be either base. */
	bool is_hex = strncasecmp(text, "0x", 2) == 0;

	if ((!is_hex && strlen(text) != 5) || !text_to_number(text, is_hex ? 16 : 10, 0xffff, &pkey) ||
	    !(pkey & PKEY_PARTITION))
		return reader_fail(reader, node, "'%s' is no partition key in hexadecimal, like 0x8001", text);
	*(int *)out = (int)pkey;
	return true;
}

bool read_date(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	const char *text = reader_text(reader, node);
	struct tm written = {0};

	(void)key;
	if (!text)
		return false;

	const char *end = strptime(text, "%Y-%m-%d", &written);
	struct tm normal = written;

	if (!end || *end || written.tm_year < 100 || timegm(&normal) < 0 || normal.tm_mday != written.tm_mday)
		return reader_fail(reader, node, "'%s' is no date written as YYYY-MM-DD", text);
	*(int *)out = (written.tm_year + 1900) * 10000 + (written.tm_mon + 1) * 100 + written.tm_mday;
	return true;
}

static bool read_portion(struct reader *reader, yaml_node_t *node, const struct key *key,
			 read_function *read_amount, struct portion *portion)
{
	const char *text = reader_text(reader, node);

	*portion = (struct portion){.percent = NOT_KNOWN, .amount = NOT_KNOWN};
	if (!text)
		return false;
	if (!strchr(text, '%'))
		return read_amount(reader, node, key, &portion->amount);
	if (!parse_quantity(text, percent_units, &portion->percent) || portion->percent > 100)
		return reader_fail(reader, node, "'%s' is no share from 0%% to 100%%", text);
	return true;
}

bool read_budget(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	return read_portion(reader, node, key, read_count, out);
}

bool read_bandwidth(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	return read_portion(reader, node, key, read_rate, out);
}

bool read_growth(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct counter_limit *limit = out;
	const char *text = reader_text(reader, node);
	char count[24];
	double period_ms;

	(void)key;
	if (!text)
		return false;

	const char *slash = strchr(text, '/');

	if (!slash || !TEXT_FORMAT(count, "%.*s", (int)(slash - text), text) ||
	    !text_to_number(text_trim(count), 10, INT32_MAX, &limit->growth) ||
	    !(unit_factor(slash + 1, time_units, &period_ms) ||
	      parse_quantity(slash + 1, time_units, &period_ms)) ||
	    period_ms < 1000)
		return reader_fail(reader, node, "'%s' is no growth over time, like 120/h or 5/10m", text);
	limit->period_ms = (int64_t)period_ms;
	return true;
}

bool read_port_span(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	char *text = reader_text(reader, node);
	int64_t first, last;

	(void)key;
	if (!text)
		return false;

	char *dash = strchr(text, '-');

	if (dash)
		*dash = '\0';
	if (!text_to_number(text_trim(text), 10, UINT16_MAX, &first) ||
	    !text_to_number(dash ? text_trim(dash + 1) : text, 10, UINT16_MAX, &last) || first == 0 || last < first)
		return reader_fail(reader, node, "expected a range of TCP ports, like 6830-6861");
	*(struct port_span *)out = (struct port_span){(int)first, (int)last};
	return true;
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

bool read_subnet(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct subnet *subnet = out;

	return read_text(reader, node, key, &subnet->text) &&
	       (parse_subnet(subnet->text, subnet) ||
		reader_fail(reader, node, "'%s' is no subnet like 10.20.0.0/16 or fd00::/64", subnet->text));
}

bool read_versions(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	static const struct key alternatives = {.most = 64};
	struct texts *versions = out;
	struct error problem;

	(void)key;
	if (!read_texts(reader, node, &alternatives, versions))
		return false;
	if (versions->count == 0)
		return reader_fail(reader, node,
				   "no version can meet an empty list; leave the key out to allow any");
	for (size_t i = 0; i < versions->count; i++)
		if (!version_rule_is_valid(versions->items[i], &problem))
			return reader_fail(reader, node, "%s", problem.text);
	return true;
}

bool read_hosts(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	size_t count, size = 1;
	yaml_node_t **items = reader_items(reader, node, &count);
	struct error problem;

	(void)key;
	if (!items)
		return false;

	char **parts = arena_new(reader->arena, count, sizeof(*parts));

	for (size_t i = 0; i < count; i++) {
		if (!(parts[i] = reader_text(reader, items[i])))
			return false;
		size += strlen(parts[i]) + 1;
	}

	char *joined = arena_new(reader->arena, size, 1), *end = joined;

	for (size_t i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, i ? "," : ""), text_lower(parts[i]));

	if (!reader_spend(reader, node, hosts_pieces(joined) * HOST_PIECE_BYTES))
		return false;
	*(struct hosts **)out = hosts_parse(joined, &problem);
	return *(struct hosts **)out || reader_fail(reader, node, "%s", problem.text);
}
