/* Our copy of UCP's interface, and the reading of what a trial printed. */
#include <signal.h>
#include <ucp/api/ucp.h>

#include "probe/ucx/api.h"
#include "probe/ucx/report.h"
#include "probe/ucx/trial.h"
#include "tests/unit/support.h"
#include "util/clock.h"

#define SAME(ours, theirs)                                                                                         \
	{                                                                                                          \
#ours, (int64_t)(ours), (int64_t)(theirs)                                                          \
	}
#define FIELD(ours, our_field, theirs, their_field)                                                                \
	SAME(offsetof(struct ours, our_field), offsetof(theirs, their_field)),                                     \
		SAME(sizeof(__typeof__(((struct ours *)0)->our_field)),                                            \
		     sizeof(__typeof__(((theirs *)0)->their_field)))
#define HAS_ROOM(ours, theirs) SAME(sizeof(struct ours) >= sizeof(theirs), true)

static void the_interface_is_that_of_ucxs_own_headers(NO_STATE)
{
	const struct {
		const char *name;
		int64_t ours, theirs;
	} rows[] = {
		SAME(UCX_API_MAJOR, UCP_API_MAJOR),
		SAME(UCX_API_MINOR <= UCP_API_MINOR, true),
		SAME(UCX_OK, UCS_OK),
		SAME(UCX_IN_PROGRESS, UCS_INPROGRESS),
		SAME(UCX_LAST_ERROR, UCS_ERR_LAST),
		SAME(UCX_FIELD_FEATURES, UCP_PARAM_FIELD_FEATURES),
		SAME(UCX_FEATURE_TAG, UCP_FEATURE_TAG),
		SAME(UCX_FIELD_ADDRESS, UCP_WORKER_ATTR_FIELD_ADDRESS),
		SAME(UCX_FIELD_ADDRESS_FLAGS, UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS),
		SAME(UCX_ADDRESS_NET_ONLY, UCP_WORKER_ADDRESS_FLAG_NET_ONLY),
		SAME(UCX_FIELD_REMOTE_ADDRESS, UCP_EP_PARAM_FIELD_REMOTE_ADDRESS),
		SAME(UCX_BYTES, ucp_dt_make_contig(1)),
		SAME(sizeof(ucx_status), sizeof(ucs_status_t)),
		SAME(sizeof(uint64_t), sizeof(ucp_tag_t)),
		SAME(sizeof(uint64_t), sizeof(ucp_datatype_t)),
		FIELD(ucx_params, field_mask, ucp_params_t, field_mask),
		FIELD(ucx_params, features, ucp_params_t, features),
		FIELD(ucx_worker_params, field_mask, ucp_worker_params_t, field_mask),
		FIELD(ucx_worker_attributes, field_mask, ucp_worker_attr_t, field_mask),
		FIELD(ucx_worker_attributes, address_flags, ucp_worker_attr_t, address_flags),
		FIELD(ucx_worker_attributes, address, ucp_worker_attr_t, address),
		FIELD(ucx_worker_attributes, address_length, ucp_worker_attr_t, address_length),
		FIELD(ucx_endpoint_params, field_mask, ucp_ep_params_t, field_mask),
		FIELD(ucx_endpoint_params, address, ucp_ep_params_t, address),
		HAS_ROOM(ucx_params, ucp_params_t),
		HAS_ROOM(ucx_worker_params, ucp_worker_params_t),
		HAS_ROOM(ucx_worker_attributes, ucp_worker_attr_t),
		HAS_ROOM(ucx_endpoint_params, ucp_ep_params_t),
	};

	foreach (rows)
		expect_number(row->name, row->ours, row->theirs);
}

#define STARTED "fabric-check trial started\n"
#define PASSED "\nfabric-check trial ended 2 \n"
#define FAILED "\nfabric-check trial ended 4 no lane\n"
#define ERROR(text) "[1.2] [cn1:7 :0] ib_md.c:1 UCX  ERROR " text "\n"
#define WARNING(text) "[1.2] [cn1:7 :0] ib_md.c:1 UCX  WARN  " text "\n"

static void only_a_fault_of_ucxs_own_is_a_failure(NO_STATE)
{
	static const struct {
		const char *output;
		enum child_end end;
		int signal;
		enum probe_outcome outcome;
		const char *detail;
	} rows[] = {
		{STARTED ERROR("another device") PASSED, CHILD_EXITED, 0, PROBE_PASSED, ""},
		{STARTED PASSED, CHILD_ABANDONED, 0, PROBE_PASSED, ""},
		{STARTED FAILED, CHILD_EXITED, 0, PROBE_FAILED, "no lane"},
		{STARTED WARNING("w") FAILED, CHILD_EXITED, 0, PROBE_FAILED, "w (no lane)"},
		{STARTED WARNING("w") ERROR("first") ERROR("second") FAILED, CHILD_EXITED, 0, PROBE_FAILED,
		 "first (no lane)"},
		{STARTED "[cn1:7 :0:7] ud.c:3 Assertion `x' failed\n", CHILD_CRASHED, SIGABRT, PROBE_FAILED,
		 "ud.c:3 Assertion `x' failed (Aborted)"},
		{STARTED, CHILD_CRASHED, SIGSEGV, PROBE_FAILED, "Segmentation fault"},
		{STARTED "x: symbol lookup error: y", CHILD_EXITED, 0, PROBE_FAILED,
		 "x: symbol lookup error: y (it ended early)"},
		{STARTED ERROR("shmget: No space left on device") FAILED, CHILD_EXITED, 0, PROBE_INCONCLUSIVE,
		 "shmget: No space left on device (no lane)"},
		{STARTED ERROR("e") ERROR("Cannot allocate memory"), CHILD_CRASHED, SIGSEGV, PROBE_INCONCLUSIVE,
		 "e (Segmentation fault)"},
		{STARTED "\nfabric-check trial ended [1.2] noise\n", CHILD_EXITED, 0, PROBE_INCONCLUSIVE,
		 "[1.2] noise"},
		/* The OOM killer, a full /dev/shm, the deadline, and a crash before UCX was loaded. */
		{STARTED, CHILD_CRASHED, SIGKILL, PROBE_NOT_RUN, ""},
		{STARTED, CHILD_CRASHED, SIGBUS, PROBE_NOT_RUN, ""},
		{STARTED ERROR("e"), CHILD_ABANDONED, 0, PROBE_NOT_RUN, ""},
		{"", CHILD_CRASHED, SIGSEGV, PROBE_NOT_RUN, ""},
		{STARTED, CHILD_EXITED, 0, PROBE_NOT_RUN, ""},
	};

	foreach (rows) {
		struct child child = {.end = row->end,
				      .cause = row->signal,
				      .output = (char *)row->output,
				      .length = strlen(row->output)};
		struct probe_result result = ucx_report_read(&child);

		expect_number(row->output, result.outcome, row->outcome);
		expect_text(row->output, result.detail, row->detail);
	}
}

static void become_trial(void *trial, int out)
{
	ucx_trial_become(trial, out);
}

/* TCP on the loopback interface stands in for a port: UCX describes all lanes alike. */
static void finds_the_lane_in_what_the_installed_ucx_prints(NO_STATE)
{
	struct variables variables = {0};
	struct ucx_trial trial = {
		.port = "lo", .variables = &variables, .max_message_bytes = 65536, .timeout_ms = 60000};
	struct child child;

	variables_set(&variables, "UCX_TLS", "tcp");
	child_start(&child, become_trial, &trial);
	child_await(&child, 1, clock_now_ms() + trial.timeout_ms);

	struct probe_result result = ucx_report_read(&child);

	expect_number(result.detail, result.outcome, PROBE_PASSED);
	child_free(&child);
	variables_free(&variables);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(the_interface_is_that_of_ucxs_own_headers),
		TEST(only_a_fault_of_ucxs_own_is_a_failure),
		TEST(finds_the_lane_in_what_the_installed_ucx_prints),
	};

	if (argc > 1 && text_equal(argv[1], UCX_TRIAL_COMMAND))
		return ucx_trial_main(argc - 1, argv + 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
