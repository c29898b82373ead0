#include "policy/traffic.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "policy/counters.h"

/* Slurm, monitoring and logs stay far below these. A file system's traffic mostly goes one way. */
enum { LEAST_IP_BYTES = 64 << 20, LEAST_IP_BYTES_PER_MS = 256 };
/* A port also counts IPoIB's headers, and a library may open RDMA connections that it then leaves unused. */
enum { IPOIB_HEADER_SHARE = 10, IDLE_SHARE = 50 };

const struct link_error_counter link_error_counters[LINK_ERROR_COUNTERS] = {
	{"symbol_error", .shows_damage = true},
	{"link_error_recovery", .shows_damage = true},
	{"port_rcv_errors", .shows_damage = true},
	{"port_xmit_discards", .shows_damage = false},
	{"rx_crc_errors", .is_of_interface = true, .shows_damage = true},
};

bool counter_shows_damage(const char *name)
{
	for (size_t i = 0; i < LINK_ERROR_COUNTERS; i++)
		if (strcasecmp(link_error_counters[i].name, name) == 0)
			return link_error_counters[i].shows_damage;
	return false;
}

size_t traffic_sample_bytes(size_t port_count)
{
	return sizeof(struct traffic_sample) + port_count * sizeof(struct port_sample);
}

const struct port_sample *traffic_port(const struct traffic_sample *sample, const char *label)
{
	for (size_t i = 0; sample && i < sample->port_count; i++)
		if (strncmp(sample->ports[i].label, label, sizeof(sample->ports[i].label)) == 0)
			return &sample->ports[i];
	return NULL;
}

static int64_t exact_growth(const struct counter_reading *before, const struct counter_reading *after)
{
	return after->state == READING_GOOD ? counter_growth(before, after) : NOT_KNOWN;
}

bool traffic_errors_are_known(const struct port_sample *before, const struct port_sample *after)
{
	bool has_any = false;

	for (size_t i = 0; before && after && i < LINK_ERROR_COUNTERS; i++) {
		if (before->errors[i].state == READING_ABSENT && after->errors[i].state == READING_ABSENT)
			continue;
		if (exact_growth(&before->errors[i], &after->errors[i]) == NOT_KNOWN)
			return false;
		has_any = true;
	}
	return has_any;
}

/* Of the job's ports. NOT_KNOWN without one, or if one can't tell. */
static double rdma_bytes_sent(const struct traffic_sample *before, const struct traffic_sample *after,
			      int64_t ipoib_bytes)
{
	double over_infiniband = 0, over_others = 0;
	size_t ports = 0;

	for (const struct port_sample *at = before->ports; at < before->ports + before->port_count; at++) {
		if (!at->is_for_jobs)
			continue;

		const struct port_sample *later = traffic_port(after, at->label);
		int64_t bytes = later ? exact_growth(&at->sent, &later->sent) : NOT_KNOWN;

		if (bytes == NOT_KNOWN)
			return NOT_KNOWN;
		*(at->is_infiniband ? &over_infiniband : &over_others) += (double)bytes;
		ports++;
	}
	over_infiniband -= (double)ipoib_bytes * (1 + 1.0 / IPOIB_HEADER_SHARE);
	return ports ? MAX(over_infiniband, 0) + over_others : NOT_KNOWN;
}

void traffic_judge(const struct traffic_sample *before, const struct traffic_sample *after, enum severity severity,
		   struct findings *findings)
{
	if (!before || !after || severity == SEVERITY_IGNORE)
		return;

	int64_t sent = exact_growth(&before->ip_sent, &after->ip_sent);
	int64_t each_way = MIN(sent, exact_growth(&before->ip_received, &after->ip_received));
	int64_t ipoib = exact_growth(&before->ipoib_sent, &after->ipoib_sent);

	if (each_way < LEAST_IP_BYTES || each_way / LEAST_IP_BYTES_PER_MS < after->taken_ms - before->taken_ms ||
	    ipoib == NOT_KNOWN)
		return;

	double rdma = rdma_bytes_sent(before, after, ipoib);
	const char *medium = ipoib > sent / 2 ? "IPoIB" : "TCP";

	if (rdma >= 0 && rdma <= (double)each_way / IDLE_SHARE)
		findings_add(findings, CODE_RDMA_IDLE, "", medium, "RDMA",
			     "sent %lld MiB over %s while its RDMA ports stayed idle", (long long)(sent >> 20),
			     medium);
}
