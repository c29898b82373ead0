#include "tests/unit/support.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

enum { MOST_PORTS = 16 };

static struct arena arena;
static struct policy **policies;
static size_t policy_count;
static const char *folder;
static int unmet;

int support_teardown(NO_STATE)
{
	int status = unmet ? -1 : 0;

	scratch_empty();
	while (policy_count > 0)
		policy_free(policies[--policy_count]);
	arena_free(&arena);
	unmet = 0;
	return status;
}

void skip_under_qemu(const char *test, const char *reason)
{
	if (!getenv("UNDER_QEMU_USER"))
		return;
	print_message("skip %s: qemu-user %s\n", test, reason);
	skip();
}

static void expect(bool holds, const char *row, const char *seen, const char *relation, const char *wanted)
{
	if (!holds)
		print_error("%.200s\n    seen: %s\n    %s: %s\n", row, seen, relation, wanted);
	unmet += !holds;
}

static const char *shown(const char *text)
{
	return text ? text : "(none)";
}

void expect_text(const char *row, const char *seen, const char *wanted)
{
	expect(text_equal(shown(seen), shown(wanted)), row, shown(seen), "want", shown(wanted));
}

void expect_part(const char *row, const char *seen, const char *part)
{
	expect(seen && strstr(seen, part), row, shown(seen), "want within it", part);
}

void expect_number(const char *row, int64_t seen, int64_t wanted)
{
	expect_text(row, formatted("%lld", (long long)seen), formatted("%lld", (long long)wanted));
}

const char *formatted(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *text = memory_format(format, values);
	va_end(values);

	const char *kept = arena_text(&arena, text);

	free(text);
	return kept;
}

const struct policy *policy_from(const char *text)
{
	struct error error;
	struct policy *policy = policy_parse("p.yaml", text, strlen(text), &error);

	if (!policy) {
		fail_msg("%s, in:\n%.400s", error.text, text);
		abort();
	}
	policies = memory_grow(policies, policy_count, sizeof(struct policy *));
	return policies[policy_count++] = policy;
}

const struct group *group_from(const char *keys)
{
	return policy_from(formatted("{version: 1, groups: [{%s}]}", keys))->groups.items;
}

struct port_facts healthy_port(const char *device, int number)
{
	struct port_facts port = {
		.device = {.driver = "mlx5_core",
			   .pci = "0000:10:00.0",
			   .board_id = "MT_0000000228",
			   .hca_type = "MT4123",
			   .firmware = "20.31.1014"},
		.number = number,
		.link_layer = LINK_LAYER_INFINIBAND,
		.link_known = true,
		.link = {.state = PORT_ACTIVE,
			 .rate_mbps = 200000,
			 .lanes = 4,
			 .mtu_bytes = NOT_KNOWN,
			 .gid.index = NOT_KNOWN,
			 .pkey = {.table_known = true, .value = 0xffff},
			 .ipoib = IPOIB_READY},
		.loopback = {.outcome = PROBE_PASSED, .active_mtu_bytes = 4096},
		.attempt.outcome = PROBE_PASSED,
	};

	TEXT_COPY(port.device.name, device);
	TEXT_FORMAT(port.label, "%s:%d", device, number);
	return port;
}

#define NUMBER(member, value) offsetof(struct port_facts, member), value, NULL
#define TEXT(member, value) offsetof(struct port_facts, member), 0, value

/* A word may have several rows. Every NUMBER is an int or an enum. */
static const struct {
	const char *word;
	size_t offset;
	int number;
	const char *text;
} traits[] = {
	{"ok", NUMBER(link.state, PORT_ACTIVE)},
	{"deferred", NUMBER(link.state, PORT_ACTIVE_DEFER)},
	{"down", NUMBER(link.state, PORT_DOWN)},
	{"down", TEXT(link.physical_state, "Polling")},
	{"init", NUMBER(link.state, PORT_INIT)},
	{"armed", NUMBER(link.state, PORT_ARMED)},
	{"no-state", NUMBER(link.state, NOT_KNOWN)},
	{"slow", NUMBER(link.rate_mbps, 100000)},
	{"no-rate", NUMBER(link.rate_mbps, NOT_KNOWN)},
	{"narrow", NUMBER(link.lanes, 2)},
	{"no-width", NUMBER(link.lanes, NOT_KNOWN)},
	{"mtu-1024", NUMBER(loopback.active_mtu_bytes, 1024)},
	{"old-firmware", TEXT(device.firmware, "20.28.1002")},
	{"no-firmware", TEXT(device.firmware, "")},
	{"connectx3", TEXT(device.hca_type, "MT4099")},
	{"mlx4", TEXT(device.driver, "mlx4_core")},
	{"efa", TEXT(device.driver, "efa")},
	{"ice", TEXT(device.driver, "ice")},
	{"hfi1", TEXT(device.driver, "hfi1")},
	{"pkey-8001", NUMBER(link.pkey.value, 0x8001)},
	{"pkey-8001", NUMBER(link.pkey.index, 2)},
	{"ib0", TEXT(link.netdev, "ib0")},
	{"gid-5", NUMBER(link.gid.index, 5)},
	{"ucx-fails", NUMBER(ucx.outcome, PROBE_FAILED)},
	{"ucx-hung", NUMBER(ucx.outcome, PROBE_TIMED_OUT)},
	{"ucx-foreign", NUMBER(ucx.outcome, PROBE_UNSUPPORTED)},
	{"limited", NUMBER(link.pkey.value, 0x7fff)},
	{"no-pkey", NUMBER(link.pkey.index, NOT_KNOWN)},
	{"no-ipoib", NUMBER(link.ipoib, IPOIB_ABSENT)},
	{"ipoib-down", NUMBER(link.ipoib, IPOIB_DOWN)},
	{"ipoib-unknown", NUMBER(link.ipoib, IPOIB_UNKNOWN)},
	{"roce", NUMBER(link_layer, LINK_LAYER_ETHERNET)},
	{"roce", NUMBER(link.gid.index, 3)},
	{"no-gid", NUMBER(link.gid.index, NOT_KNOWN)},
	{"unopened", NUMBER(loopback.outcome, PROBE_NOT_RUN)},
	{"no-rc", NUMBER(loopback.outcome, PROBE_UNSUPPORTED)},
	{"no-provider", NUMBER(loopback.outcome, PROBE_FAILED)},
	{"corrupts", NUMBER(loopback.outcome, PROBE_FAILED)},
	{"corrupts", NUMBER(loopback.step, LOOPBACK_TRANSFER)},
	{"no-memory", NUMBER(loopback.outcome, PROBE_INCONCLUSIVE)},
	{"hung", NUMBER(attempt.outcome, PROBE_TIMED_OUT)},
	{"hung", NUMBER(loopback.outcome, PROBE_NOT_RUN)},
	{"stuck", NUMBER(attempt.outcome, PROBE_STUCK)},
	{"crashed", NUMBER(attempt.outcome, PROBE_INCONCLUSIVE)},
};

static void add_trait(struct port_facts *port, const char *word)
{
	bool known = false;

	foreach (traits) {
		if (!text_equal(row->word, word))
			continue;
		known = true;
		if (row->text)
			memcpy((char *)port + row->offset, row->text, strlen(row->text) + 1);
		else
			memcpy((char *)port + row->offset, &row->number, sizeof(row->number));
	}
	if (!known)
		fail_msg("no trait is called '%s'", word);
}

struct node_facts *node_from(const char *ports)
{
	struct node_facts *facts = arena_new(&arena, 1, sizeof(*facts));
	char *rest = arena_text(&arena, ports);

	*facts = (struct node_facts){.survey.outcome = PROBE_PASSED,
				     .ports = arena_new(&arena, MOST_PORTS, sizeof(*facts->ports))};
	for (char *words; (words = strsep(&rest, " ")) && words[0]; facts->port_count++) {
		struct port_facts *port = &facts->ports[facts->port_count];

		assert_true(facts->port_count < MOST_PORTS);
		*port = healthy_port(formatted("mlx5_%zu", facts->port_count), 1);
		while (words)
			add_trait(port, strsep(&words, "+"));
		port->link.gid.table_known = port->link_layer == LINK_LAYER_ETHERNET;
		port->link.pkey.table_known = port->link_layer == LINK_LAYER_INFINIBAND;
	}
	return facts;
}

const char *findings_text(const struct findings *findings)
{
	const char *text = "";

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		text = formatted("%s%s%s %s%s%s", text, i ? "; " : "", severity_name(finding->severity),
				 code_table[finding->code].name, finding->port[0] ? " " : "", finding->port);
	}
	return text;
}

const char *scratch_folder(void)
{
	if (!folder)
		folder = mkdtemp(arena_text(&arena, "/tmp/fabric-check-test.XXXXXX"));
	assert_non_null(folder);
	return folder;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

void scratch_empty(void)
{
	if (folder)
		assert_int_equal(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
	folder = NULL;
}

const char *scratch_path(const char *path)
{
	char *whole = arena_text(&arena, formatted("%s/%s", scratch_folder(), path));

	for (char *slash = whole + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(whole, 0755);
	}
	return whole;
}

void scratch_write(const char *path, const char *content)
{
	struct error error;

	if (!file_replace(scratch_path(path), content, strlen(content), 0644, &error))
		fail_msg("%s", error.text);
}

void scratch_link(const char *path, const char *target)
{
	assert_int_equal(symlink(target, scratch_path(path)), 0);
}

int loopback_end(const struct probe_result *loopback)
{
	if (loopback->outcome != PROBE_FAILED)
		return (int)loopback->outcome;
	return loopback->step == LOOPBACK_OPEN ? LOOPBACK_OPEN_FAILED : LOOPBACK_TRANSFER_FAILED;
}
