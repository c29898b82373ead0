#include <errno.h>

#include "probe/loopback.h"
#include "probe/pair/sizes.h"
#include "probe/pattern.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"

enum { MIB = 1 << 20, ALWAYS = 1000 };

static struct port_facts port;

static void start_on(uint8_t link_layer)
{
	verbs_reset(link_layer);
	port = node_from(link_layer == IBV_LINK_LAYER_ETHERNET ? "roce" : "ok")->ports[0];
}

/* However it ends, the probe must have kept to the rules of verbs and released everything. */
static void expect_outcome_up_to(size_t max_message_bytes, const char *row, int outcome)
{
	struct loopback_device device = {0};

	port.loopback = loopback_run(&device, &(struct loopback_plan){max_message_bytes, .timeout_ms = 20}, &port);
	loopback_close(&device);
	expect_number(formatted("%s (%s)", row, port.loopback.detail), loopback_end(&port.loopback), outcome);
	expect_text(row, verbs->refusal, NULL);
	expect_number(formatted("%s: objects left", row), verbs->live_objects, 0);
}

static void expect_outcome(const char *row, int outcome)
{
	expect_outcome_up_to(MIB, row, outcome);
}

static void sends_and_reads_to_16_kib_and_writes_to_max_message(NO_STATE)
{
	static const struct {
		uint8_t link_layer;
		size_t max_message_bytes;
		int mtu_bytes;
		const char *transfers;
	} rows[] = {
		{IBV_LINK_LAYER_INFINIBAND, MIB, 4096,
		 "SEND 1, SEND 4097, SEND 16384, READ 1, READ 4097, READ 16384, WRITE 1, WRITE 4097, WRITE "
		 "1048576"},
		{IBV_LINK_LAYER_ETHERNET, 20001, 1024,
		 "SEND 1, SEND 1025, SEND 16384, READ 1, READ 1025, READ 16384, WRITE 1, WRITE 1025, WRITE 20001"},
		{IBV_LINK_LAYER_INFINIBAND, 1, 4096, "SEND 1, READ 1, WRITE 1"},
	};

	foreach (rows) {
		start_on(row->link_layer);
		expect_outcome_up_to(row->max_message_bytes, row->transfers, PROBE_PASSED);
		expect_text("transfers", verbs->transfers, row->transfers);
		expect_number("MTU", port.loopback.active_mtu_bytes, row->mtu_bytes);
	}
}

static void addresses_the_port_as_it_asks(NO_STATE)
{
	start_on(IBV_LINK_LAYER_INFINIBAND);
	verbs->port.flags = IBV_QPF_GRH_REQUIRED;
	expect_outcome("GRH required", PROBE_PASSED);

	start_on(IBV_LINK_LAYER_INFINIBAND);
	port.number = verbs->port_number = 2;
	expect_outcome("second port", PROBE_PASSED);

	start_on(IBV_LINK_LAYER_INFINIBAND);
	verbs->pkeys[0] = 0x7fff;
	port.link.pkey.index = 2;
	port.link.pkey.value = verbs->pkeys[2] = 0x800b;
	expect_outcome("a full member at index 2", PROBE_PASSED);
}

static void a_max_message_above_what_the_port_takes_is_no_fault(NO_STATE)
{
	start_on(IBV_LINK_LAYER_ETHERNET);
	verbs->port.max_msg_sz = MIB;
	expect_outcome_up_to(2 * MIB, "max_msg_sz", PROBE_PASSED);
	expect_part("largest", verbs->transfers, "WRITE 1048576");
}

static void a_fault_counts_only_if_it_shows_twice(NO_STATE)
{
	static const struct {
		struct verbs_trouble trouble;
		const char *detail;
	} rows[] = {
		{{FAULT_CORRUPT, IBV_WR_SEND, 1, ALWAYS}, "SEND of 1 bytes: wrong data at byte 0"},
		{{FAULT_CORRUPT, IBV_WR_RDMA_READ, 4097, ALWAYS}, "READ of 4097 bytes: wrong data at byte 4096"},
		{{FAULT_CORRUPT, IBV_WR_RDMA_WRITE, MIB, ALWAYS},
		 "WRITE of 1048576 bytes: wrong data at byte 1048575"},
		{{FAULT_NO_DATA, IBV_WR_RDMA_READ, 1, ALWAYS}, "READ of 1 bytes: wrong data at byte 0"},
		{{FAULT_NO_DATA, IBV_WR_RDMA_WRITE, 1, ALWAYS}, "WRITE of 1 bytes: wrong data at byte 0"},
		{{FAULT_ERROR_COMPLETION, IBV_WR_SEND, 4097, ALWAYS},
		 "SEND of 4097 bytes: transport retry counter exceeded"},
		{{FAULT_NO_COMPLETION, IBV_WR_RDMA_WRITE, MIB, ALWAYS}, "WRITE of 1048576 bytes: no completion"},
	};

	foreach (rows) {
		start_on(IBV_LINK_LAYER_INFINIBAND);
		verbs->trouble = row->trouble;
		expect_outcome(row->detail, LOOPBACK_TRANSFER_FAILED);
		expect_text("detail", port.loopback.detail, row->detail);

		verbs->trouble.times = 1;
		expect_outcome(formatted("once: %s", row->detail), PROBE_PASSED);
		expect_number("faults still to come", verbs->trouble.times, 0);
	}
}

static void a_missing_provider_fails_to_open(NO_STATE)
{
	start_on(IBV_LINK_LAYER_INFINIBAND);
	verbs->has_provider = false;
	expect_outcome("no provider", LOOPBACK_OPEN_FAILED);
	expect_part("detail", port.loopback.detail, "provider");
}

static void leave_errno(const char *call)
{
	if (text_equal(call, "ibv_get_device_list"))
		errno = verbs->failing_errno;
}

static void only_a_lack_of_resources_excuses_a_device_that_is_not_listed(NO_STATE)
{
	static const int rows[][2] = {{ENOMEM, PROBE_INCONCLUSIVE},   {EMFILE, PROBE_INCONCLUSIVE},
				      {ENOENT, LOOPBACK_OPEN_FAILED}, {EACCES, LOOPBACK_OPEN_FAILED},
				      {EPERM, LOOPBACK_OPEN_FAILED},  {EAGAIN, LOOPBACK_OPEN_FAILED}};

	foreach (rows) {
		start_on(IBV_LINK_LAYER_INFINIBAND);
		verbs->has_provider = false;
		verbs->on_call = leave_errno;
		verbs->failing_errno = (*row)[0];
		expect_outcome(strerror((*row)[0]), (*row)[1]);
	}
}

static void expect_when_call_fails(const char *call, int number, int outcome)
{
	start_on(IBV_LINK_LAYER_ETHERNET);
	verbs->failing_call = call;
	verbs->failing_errno = number;
	expect_outcome(formatted("%s with errno %d", call, number), outcome);
	expect_part(call, port.loopback.detail, call);
}

static void a_failed_call_is_a_fault_unless_we_lack_memory_or_rights(NO_STATE)
{
	static const struct {
		const char *call;
		int outcome;
	} rows[] = {
		{"ibv_get_device_list", LOOPBACK_OPEN_FAILED}, {"ibv_open_device", LOOPBACK_OPEN_FAILED},
		{"ibv_query_port", LOOPBACK_OPEN_FAILED},      {"ibv_query_gid", LOOPBACK_OPEN_FAILED},
		{"ibv_alloc_pd", LOOPBACK_OPEN_FAILED},	       {"ibv_create_cq", LOOPBACK_OPEN_FAILED},
		{"ibv_create_qp", LOOPBACK_OPEN_FAILED},       {"ibv_reg_mr", LOOPBACK_OPEN_FAILED},
		{"ibv_modify_qp", LOOPBACK_TRANSFER_FAILED},   {"ibv_post_recv", LOOPBACK_TRANSFER_FAILED},
		{"ibv_post_send", LOOPBACK_TRANSFER_FAILED},
	};

	foreach (rows) {
		expect_when_call_fails(row->call, EIO, row->outcome);
		expect_when_call_fails(row->call, ENOMEM, PROBE_INCONCLUSIVE);
		expect_when_call_fails(row->call, EPERM, PROBE_INCONCLUSIVE);
		expect_when_call_fails(row->call, EMFILE, PROBE_INCONCLUSIVE);
	}
	expect_when_call_fails("ibv_poll_cq", EIO, LOOPBACK_TRANSFER_FAILED);
}

static void a_port_that_cannot_loop_back_by_its_nature_is_no_fault(NO_STATE)
{
	static const struct {
		const char *name;
		enum ibv_transport_type transport;
		bool has_rc;
		uint16_t pkey;
	} rows[] = {
		{"EFA", IBV_TRANSPORT_UNSPECIFIED, false, 0xffff},
		{"EFA, as older kernels show it", IBV_TRANSPORT_IB, false, 0xffff},
		{"iWARP", IBV_TRANSPORT_IWARP, true, 0xffff},
		{"a limited member", IBV_TRANSPORT_IB, true, 0x7fff},
	};

	foreach (rows) {
		start_on(IBV_LINK_LAYER_INFINIBAND);
		verbs->transport = row->transport;
		verbs->has_rc = row->has_rc;
		port.link.pkey.value = verbs->pkeys[0] = row->pkey;
		expect_outcome(row->name, PROBE_UNSUPPORTED);
		expect_number(row->name, port.loopback.active_mtu_bytes, 4096);
	}
}

/* The linker's --wrap lets the last bytes arrive just after they were compared. */
static void *late_target;
static _Thread_local size_t compared_bytes;
int real_memcmp(const void *a, const void *b, size_t size) __asm__("__real_memcmp");
int late_memcmp(const void *a, const void *b, size_t size) __asm__("__wrap_memcmp");

int late_memcmp(const void *a, const void *b, size_t size)
{
	int order = real_memcmp(a, b, size);

	compared_bytes += size;
	if (b == late_target)
		memcpy(late_target, a, size);
	return order;
}

static void data_that_arrives_during_the_comparison_ends_the_scan_at_its_size(NO_STATE)
{
	char source[16] = "12345678beyond", target[16] = "1234567-beyond!";

	late_target = target;
	assert_int_equal(pattern_first_difference(source, target, 8), 8);
	assert_int_equal(target[7], '8');
	late_target = NULL;
}

static void waiting_for_the_last_byte_does_not_compare_the_others_again(NO_STATE)
{
	static char source[65536], target[sizeof(source)];

	target[sizeof(target) - 1] = 1;
	compared_bytes = 0;
	assert_int_equal(pattern_await(source, target, sizeof(source), 1), sizeof(source) - 1);
	assert_in_range(compared_bytes, sizeof(source), 2 * sizeof(source) - 1);
}

static void a_partners_write_that_lands_after_its_word_is_intact(NO_STATE)
{
	char source[8] = "1234567", target[16] = "-------";
	struct sizes sizes = {.count = 2, .bytes = {8, 8}, .offset = {0, 8, 16}};

	late_target = target;
	assert_int_equal(sizes_count_intact(&sizes, &(struct endpoint){.source = source, .target = target}, 2), 1);
	late_target = NULL;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(sends_and_reads_to_16_kib_and_writes_to_max_message),
		TEST(addresses_the_port_as_it_asks),
		TEST(a_max_message_above_what_the_port_takes_is_no_fault),
		TEST(a_fault_counts_only_if_it_shows_twice),
		TEST(a_missing_provider_fails_to_open),
		TEST(only_a_lack_of_resources_excuses_a_device_that_is_not_listed),
		TEST(a_failed_call_is_a_fault_unless_we_lack_memory_or_rights),
		TEST(a_port_that_cannot_loop_back_by_its_nature_is_no_fault),
		TEST(waiting_for_the_last_byte_does_not_compare_the_others_again),
		TEST(a_partners_write_that_lands_after_its_word_is_intact),
		TEST(data_that_arrives_during_the_comparison_ends_the_scan_at_its_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
