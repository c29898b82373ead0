#include "probe/ucx/session.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "probe/pair/partner.h"
#include "probe/pattern.h"
#include "probe/poll_timer.h"
#include "probe/ucx/api.h"
#include "probe/ucx/report.h"
#include "util/error.h"
#include "util/library.h"
#include "util/memory.h"

enum { ARGUMENT_COUNT = 6, NAP_US = 500 };

struct ucx {
	const char *port;
	int64_t most_bytes, timeout_ms;
	struct ucx_api api;
	void *sender, *receiver; /* workers; with a partner, one and the same */
	struct ucx_worker_attributes of_receiver;
	void *endpoint;
	char *out, *in; /* never freed: a request that did not complete may still use them */
	struct error error;
};

#define FIND(member) library_find(handle, "ucp_" #member, &ucx->api.member)

static bool load(struct ucx *ucx, const char *library)
{
	/* Lazily and globally, as a program that links it would have it. */
	void *handle = dlopen(library, RTLD_LAZY | RTLD_GLOBAL);

	if (handle && FIND(init_version) && FIND(worker_create) && FIND(worker_query) && FIND(worker_progress) &&
	    FIND(ep_create) && FIND(ep_print_info) && FIND(tag_send_nb) && FIND(tag_recv_nb) &&
	    FIND(request_check_status) && FIND(request_free) &&
	    library_find(handle, "ucs_status_string", &ucx->api.status_string))
		return true;
	return error_set(&ucx->error, "%s", dlerror());
}

static bool succeeded(struct ucx *ucx, const char *call, ucx_status status)
{
	return status == UCX_OK || error_set(&ucx->error, "%s: %s", call, ucx->api.status_string(status));
}

static bool start(struct ucx *ucx, bool has_partner)
{
	static const struct ucx_params params = {.field_mask = UCX_FIELD_FEATURES, .features = UCX_FEATURE_TAG};
	static const struct ucx_worker_params defaults;
	void *context;

	if (!succeeded(ucx, "ucp_init",
		       ucx->api.init_version(UCX_API_MAJOR, UCX_API_MINOR, &params, NULL, &context)) ||
	    !succeeded(ucx, "ucp_worker_create", ucx->api.worker_create(context, &defaults, &ucx->sender)))
		return false;
	ucx->receiver = ucx->sender;
	if (!has_partner &&
	    !succeeded(ucx, "ucp_worker_create", ucx->api.worker_create(context, &defaults, &ucx->receiver)))
		return false;
	/* An address without shared memory, which would otherwise carry everything within a node. */
	ucx->of_receiver.field_mask = UCX_FIELD_ADDRESS | UCX_FIELD_ADDRESS_FLAGS;
	ucx->of_receiver.address_flags = UCX_ADDRESS_NET_ONLY;
	return succeeded(ucx, "ucp_worker_query", ucx->api.worker_query(ucx->receiver, &ucx->of_receiver));
}

/*
 * Fails unless the endpoint has a lane on the port. Inconclusive if we find no lane at all in what UCX prints.
 * A lane reads "lane[0]:  3:rc_verbs/mlx5_0:1.0 md[3] ...", or before UCX 1.9 without the ".0".
 */
static enum probe_outcome find_lane(struct ucx *ucx)
{
	char *info = NULL, *rest, device[96];
	size_t size = 0;
	FILE *stream = open_memstream(&info, &size);
	bool has_lanes = false, found = false;

	if (!stream)
		return PROBE_INCONCLUSIVE;
	ucx->api.ep_print_info(ucx->endpoint, stream);
	fclose(stream);
	TEXT_FORMAT(device, "/%s", ucx->port);
	for (char *line = strtok_r(info, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const char *lane = strstr(line, "lane["), *at = lane ? strstr(lane, device) : NULL;

		has_lanes |= lane != NULL;
		found |= at && strchr(". ", at[strlen(device)]);
	}
	free(info);
	if (found)
		return PROBE_PASSED;
	error_set(&ucx->error, "%s on %s", has_lanes ? "no RDMA lane" : "could not tell whether UCX has a lane",
		  ucx->port);
	return has_lanes ? PROBE_FAILED : PROBE_INCONCLUSIVE;
}

static void on_sent(void *request, ucx_status status)
{
	(void)request;
	(void)status;
}

static void on_received(void *request, ucx_status status, void *info)
{
	(void)info;
	on_sent(request, status);
}

/* A call returns NULL if it is done, a small negative number if it failed, or else a request. */
static ucx_status status_of(struct ucx *ucx, void *request)
{
	if ((uintptr_t)request >= (uintptr_t)UCX_LAST_ERROR || !request)
		return (ucx_status)(intptr_t)request;
	return ucx->api.request_check_status(request);
}

static bool exchange(struct ucx *ucx, size_t bytes)
{
	void *requests[] = {
		ucx->api.tag_recv_nb(ucx->receiver, ucx->in, bytes, UCX_BYTES, bytes, UINT64_MAX, on_received),
		ucx->api.tag_send_nb(ucx->endpoint, ucx->out, bytes, UCX_BYTES, bytes, on_sent),
	};
	struct poll_timer timer = {.left_ms = ucx->timeout_ms};

	for (bool is_pending = true; is_pending;) {
		unsigned events = ucx->api.worker_progress(ucx->sender);

		if (ucx->receiver != ucx->sender)
			events += ucx->api.worker_progress(ucx->receiver);
		is_pending = false;
		for (size_t i = 0; i < COUNT_OF(requests); i++) {
			ucx_status status = status_of(ucx, requests[i]);

			if (status < UCX_OK)
				return error_set(&ucx->error, "a message of %zu bytes: %s", bytes,
						 ucx->api.status_string(status));
			is_pending |= status == UCX_IN_PROGRESS;
		}
		if (is_pending && !events && !poll_timer_remains(&timer))
			return error_set(&ucx->error, "a message of %zu bytes saw no completion", bytes);
	}
	for (size_t i = 0; i < COUNT_OF(requests); i++)
		if (requests[i])
			ucx->api.request_free(requests[i]);
	return memcmp(ucx->out, ucx->in, bytes) == 0 ||
	       error_set(&ucx->error, "a message of %zu bytes arrived with wrong data", bytes);
}

static enum probe_outcome move_bytes(struct ucx *ucx, const void *address)
{
	struct ucx_endpoint_params params = {.field_mask = UCX_FIELD_REMOTE_ADDRESS, .address = address};
	size_t most_bytes = (size_t)ucx->most_bytes;
	/* Inline, through a bounce buffer, and by rendezvous. */
	size_t sizes[] = {MIN(most_bytes, 8), MIN(most_bytes, 6000), most_bytes};

	if (!succeeded(ucx, "ucp_ep_create", ucx->api.ep_create(ucx->sender, &params, &ucx->endpoint)))
		return PROBE_FAILED;

	enum probe_outcome outcome = find_lane(ucx);

	ucx->out = memory_new(most_bytes / 8 + 1, 8);
	ucx->in = memory_new(most_bytes / 8 + 1, 8);
	for (size_t i = 0; i < COUNT_OF(sizes) && outcome == PROBE_PASSED; i++) {
		pattern_fill(ucx->out, sizes[i], (i + 1) << 32);
		outcome = exchange(ucx, sizes[i]) ? PROBE_PASSED : PROBE_FAILED;
	}
	return outcome;
}

/* The trial alone has passed here, so only what fails on the way to a partner that is still there is a failure. */
static enum probe_outcome try_with_partner(struct ucx *ucx)
{
	static char theirs[PARTNER_MOST_BYTES];
	struct pollfd partner = {.fd = CHILD_EXTRA_FD, .events = POLLIN};
	char token = 0;

	if (!start(ucx, true) || ucx->of_receiver.address_length > sizeof(theirs) ||
	    !partner_send(CHILD_EXTRA_FD, ucx->of_receiver.address, ucx->of_receiver.address_length) ||
	    !partner_receive(CHILD_EXTRA_FD, theirs, sizeof(theirs)))
		return PROBE_INCONCLUSIVE;

	enum probe_outcome outcome = move_bytes(ucx, theirs);

	/* The partner may still need our acknowledgements. */
	partner_send(CHILD_EXTRA_FD, &token, 1);
	while (outcome == PROBE_PASSED && poll(&partner, 1, 0) <= 0)
		if (!ucx->api.worker_progress(ucx->sender))
			usleep(NAP_US);
	return partner_receive(CHILD_EXTRA_FD, &token, 1) ? outcome : PROBE_INCONCLUSIVE;
}

int ucx_trial_main(int argc, char **argv)
{
	static struct ucx ucx;
	enum probe_outcome outcome;

	if (argc != ARGUMENT_COUNT || !text_to_number(argv[3], 10, INT32_MAX, &ucx.most_bytes) ||
	    !text_to_number(argv[4], 10, INT32_MAX, &ucx.timeout_ms))
		return 1;
	ucx.port = argv[2];
	ucx_report_start();
	if (!load(&ucx, argv[1]))
		outcome = text_starts(ucx.error.text, UCX_LIBRARY ": cannot open shared object file: No such")
				  ? PROBE_ABSENT
				  : PROBE_FAILED;
	else if (text_equal(argv[5], "pair"))
		outcome = try_with_partner(&ucx);
	else
		outcome = start(&ucx, false) ? move_bytes(&ucx, ucx.of_receiver.address) : PROBE_FAILED;
	ucx_report_end(outcome, ucx.error.text);
}
