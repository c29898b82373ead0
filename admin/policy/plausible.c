#include "admin/policy/plausible.h"

#include <string.h>
#include <strings.h>

#include "policy/match.h"
#include "policy/names.h"
#include "util/array.h"

/* Two bonded ports of 800 Gb/s; and AWS's largest instances. */
enum { FASTEST_MBPS = 1600000, MOST_PORTS = 32 };

/* Those that a policy is likely to name, and so to mistype: InfiniBand's own, and mlx5's. */
static const char usual_counters[] =
	"symbol_error link_error_recovery link_downed port_rcv_errors port_rcv_remote_physical_errors "
	"port_rcv_switch_relay_errors port_xmit_discards port_xmit_constraint_errors port_rcv_constraint_errors "
	"local_link_integrity_errors excessive_buffer_overrun_errors VL15_dropped port_xmit_wait port_xmit_data "
	"port_rcv_data port_xmit_packets port_rcv_packets unicast_xmit_packets unicast_rcv_packets "
	"multicast_xmit_packets multicast_rcv_packets duplicate_request implied_nak_seq_err local_ack_timeout_err "
	"out_of_buffer out_of_sequence packet_seq_err rnr_nak_retry_err";

/* The other hw_counters, by the shapes of their names. */
static const char *const other_counters[] = {
	/* mlx5 and mlx4 */
	"req_* resp_* np_* rp_* roce_* cc_* rx_* tx_* rdma_* sq_num_* rq_num_* num_cqovf",
	/* bnxt_re and ionic */
	"res_* active_* watermark_* *_errors_* recoverable_errors unrecoverable_err to_retransmits *_rcvd",
	"max_retry_exceeded missing_resp bad_resp_err local_qp_op_err local_protection_err mem_mgmt_op_err",
	"remote_* dup_req oos_drop_count pacing_* db_fifo_* resize_cq_cnt",
	/* EFA */
	"*_cmds cmds_err keep_alive_* alloc_* create_* reg_mr_err mmap_err",
	"send_* recv_* retrans_* *_remote_*_events",
	/* irdma and cxgb4 */
	"ip[46]* tcp* iw* cnp* *Rdma* Rdma* Retrans* In*Segs In*Errors Out*Segs",
	/* rxe */
	"sent_* rcvd_* ack_deferred *retry_* out_of_seq_request completer_*",
};

/* hfi1 has hundreds, none with an underscore. */
static const char omni_path_counters[] =
	"Dc* Rx* Tx* Rc* Send* Sdma* Pio* Cce* Misc* Pci* Kmem* Intr* Link[DU]*[np] "
	"*Err *Errs *Drop *Dropped *Wait *Naks *Resend *Time[oO]*";

static bool fits_any(const char *globs, const char *name)
{
	char glob[48];

	while (text_next_item(&globs, ' ', glob, sizeof(glob)))
		if (glob_matches(glob, name))
			return true;
	return false;
}

static bool is_known_counter(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(other_counters); i++)
		if (fits_any(other_counters[i], name))
			return true;
	return fits_any(usual_counters, name) || (!strchr(name, '_') && fits_any(omni_path_counters, name));
}

static void check_counters(const struct counter_limits *counters, struct names *seen, struct problems *problems)
{
	for (const struct counter_limit *at = counters->items; at < counters->items + counters->count; at++) {
		struct suggestion suggestion = {.word = at->name};
		char names[sizeof(usual_counters)], *rest = names;

		if (!names_add(seen, at->name) || is_known_counter(at->name))
			continue;
		TEXT_COPY(names, usual_counters);
		while (rest)
			suggestion_offer(&suggestion, strsep(&rest, " "));
		problems_add(problems, false, "unknown-counter", 0,
			     "no driver that we know has the counter '%s', and a port without it is unknown%s%s%s",
			     at->name, suggestion.best ? "; did you mean " : "",
			     suggestion.best ? suggestion.best : "", suggestion.best ? "?" : "");
	}
}

/* NULL if the rule has no key that its link layer lacks. */
static const char *foreign_key(const struct port_rule *rule)
{
	const char *layer = rule->match.link_layer ? rule->match.link_layer : "";

	if (strcasecmp(layer, "ethernet") == 0)
		return rule->pkey != NOT_KNOWN	  ? "pkey"
		       : rule->ipoib		  ? "ipoib"
		       : rule->lanes != NOT_KNOWN ? "width"
						  : NULL;
	return strcasecmp(layer, "infiniband") == 0 && rule->subnet.text ? "subnet" : NULL;
}

static void check_rule(const struct group *group, const struct port_rule *rule, struct problems *problems)
{
	if (rule->rate_mbps > FASTEST_MBPS)
		problems_add(problems, false, "implausible-rate", rule->line,
			     "in group %s, no port runs at %g Gb/s, so each node fails with port-rate", group->name,
			     rule->rate_mbps / 1000.0);
	else if (rule->bandwidth.percent < 0 && rule->bandwidth.amount > FASTEST_MBPS)
		problems_add(problems, false, "implausible-rate", rule->line,
			     "in group %s, no port has a bandwidth of %g Gb/s", group->name,
			     rule->bandwidth.amount / 1000.0);
	if (rule->count > MOST_PORTS)
		problems_add(problems, false, "implausible-count", rule->line,
			     "in group %s, this rule wants %d ports on each node; count is not the number of nodes",
			     group->name, rule->count);
	if (foreign_key(rule))
		problems_add(problems, false, "foreign-key", rule->line,
			     "in group %s, %s can't be judged on %s ports", group->name, foreign_key(rule),
			     rule->match.link_layer);
}

void plausible_check(const struct policy *policy, struct problems *problems)
{
	struct names counters = {0};

	check_counters(&policy->settings.counters, &counters, problems);
	for (const struct group *group = policy->groups.items; group < policy->groups.items + policy->groups.count;
	     group++) {
		check_counters(&group->settings.counters, &counters, problems);
		for (size_t i = 0; i < group->rules.count; i++)
			if (group->rules.items[i].use != USE_IGNORE)
				check_rule(group, &group->rules.items[i], problems);
	}
	names_free(&counters);
}
