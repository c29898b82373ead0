/*
 * The part of UCP that we call, as every UCX from 1.6 on has it. We load whichever build the site names, so we
 * need no headers at build time. UCP only ever appends to its structures, and a mask says which fields are set.
 * A unit test holds these against UCX's own headers.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum {
	UCX_API_MAJOR = 1,
	UCX_API_MINOR = 6,
	UCX_OK = 0,
	UCX_IN_PROGRESS = 1,
	UCX_LAST_ERROR = -100,
	UCX_FIELD_FEATURES = 1 << 0,
	UCX_FEATURE_TAG = 1 << 0,
	UCX_FIELD_ADDRESS = 1 << 1,
	UCX_FIELD_ADDRESS_FLAGS = 1 << 2,
	UCX_ADDRESS_NET_ONLY = 1 << 0,
	UCX_FIELD_REMOTE_ADDRESS = 1 << 0,
	UCX_BYTES = 1 << 3, /* the datatype of contiguous single bytes */
	UCX_SPARE_BYTES = 1024,
};

typedef int8_t ucx_status;

struct ucx_params {
	uint64_t field_mask, features;
	char spare[UCX_SPARE_BYTES];
};

struct ucx_worker_params {
	uint64_t field_mask;
	char spare[UCX_SPARE_BYTES];
};

struct ucx_worker_attributes {
	uint64_t field_mask;
	uint32_t thread_mode, address_flags;
	void *address;
	size_t address_length;
	char spare[UCX_SPARE_BYTES];
};

struct ucx_endpoint_params {
	uint64_t field_mask;
	const void *address;
	char spare[UCX_SPARE_BYTES];
};

struct ucx_api {
	ucx_status (*init_version)(unsigned major, unsigned minor, const struct ucx_params *, const void *config,
				   void **context);
	ucx_status (*worker_create)(void *context, const struct ucx_worker_params *, void **worker);
	ucx_status (*worker_query)(void *worker, struct ucx_worker_attributes *);
	unsigned (*worker_progress)(void *worker);
	ucx_status (*ep_create)(void *worker, const struct ucx_endpoint_params *, void **endpoint);
	void (*ep_print_info)(void *endpoint, FILE *);
	void *(*tag_send_nb)(void *endpoint, const void *buffer, size_t count, uint64_t datatype, uint64_t tag,
			     void (*done)(void *request, ucx_status));
	void *(*tag_recv_nb)(void *worker, void *buffer, size_t count, uint64_t datatype, uint64_t tag,
			     uint64_t mask, void (*done)(void *request, ucx_status, void *info));
	ucx_status (*request_check_status)(void *request);
	void (*request_free)(void *request);
	const char *(*status_string)(ucx_status);
};
