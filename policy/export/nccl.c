#include "policy/address.h"
#include "policy/export/consumers.h"

/* MAX_IB_DEVS: NCCL reads no more of a list. */
enum { MOST_NCCL_DEVICES = 32 };

/* NCCL takes one value for all ports, so it is set only where they agree. */
struct shared_value {
	char text[64];
	bool differs;
};

static void share(struct shared_value *value, bool is_first, const char *text)
{
	value->differs |= !is_first && !text_equal(value->text, text);
	TEXT_COPY(value->text, text);
}

static void export_shared(struct variables *variables, const char *name, const struct shared_value *value)
{
	variables_set(variables, name, value->differs ? NULL : value->text);
	variables_mark_per_node(variables, name);
}

/* NCCL refuses a mix of link layers. */
static enum link_layer choose_link_layer(const struct export_inputs *inputs)
{
	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));)
		if (port->link_layer == LINK_LAYER_INFINIBAND)
			return LINK_LAYER_INFINIBAND;
	return LINK_LAYER_ETHERNET;
}

/* The GID is chosen by its kind: from 2.21 on, NCCL's manual says not to set its index. */
static void plan(const struct export_inputs *inputs, struct variables *variables)
{
	enum link_layer link_layer = choose_link_layer(inputs);
	struct shared_value version = {0}, family = {0}, range = {0}, pkey = {0};
	size_t count = 0;

	for (size_t i = 0; i < inputs->facts->port_count && count < MOST_NCCL_DEVICES; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];

		if (!export_lists_port(inputs, i) || port->link_layer != link_layer)
			continue;

		const struct port_rule *rule = inputs->judgement->ports[i].rule;
		const struct gid_facts *gid = &port->link.gid;
		bool is_first = count++ == 0,
		     has_gid = link_layer == LINK_LAYER_ETHERNET && gid->index != NOT_KNOWN;
		char item[96], pkey_index[16] = "";

		/* Without the '=', mlx5_1 would also select mlx5_10. */
		TEXT_FORMAT(item, "%s%s", is_first ? "=" : "", port->label);
		variables_extend(variables, "NCCL_IB_HCA", item);
		share(&version, is_first, !has_gid ? "" : gid->is_roce_v2 ? "2" : "1");
		share(&family, is_first, !has_gid ? "" : gid_is_ipv4(gid->address) ? "AF_INET" : "AF_INET6");
		share(&range, is_first, has_gid && rule->subnet.text ? rule->subnet.text : "");
		/* An index here, where UCX takes the value. */
		if (rule->pkey != NOT_KNOWN && port->link.pkey.index != NOT_KNOWN)
			TEXT_FORMAT(pkey_index, "%d", port->link.pkey.index);
		share(&pkey, is_first, pkey_index);
	}
	mark_device_list(inputs, variables, "NCCL_IB_HCA");
	export_shared(variables, "NCCL_IB_ROCE_VERSION_NUM", &version);
	export_shared(variables, "NCCL_IB_ADDR_FAMILY", &family);
	export_shared(variables, "NCCL_IB_ADDR_RANGE", &range);
	export_shared(variables, "NCCL_IB_PKEY", &pkey);
}

static const struct consumer_variable rows[] = {
	{"NCCL_IB_HCA", .objects = hides_an_untried_rail, .device_rule = EXPECT_DEVICES},
	/* They hold for our ports. Another may have no such GID. */
	{"NCCL_IB_ROCE_VERSION_NUM", "NCCL_IB_HCA>", .objects = hides_an_untried_rail},
	{"NCCL_IB_ADDR_FAMILY", "NCCL_IB_HCA>", .objects = hides_an_untried_rail},
	{"NCCL_IB_ADDR_RANGE", "NCCL_IB_HCA>,NCCL_IB_ADDR_FAMILY>", .objects = hides_an_untried_rail},
	{"NCCL_CROSS_NIC", .yields_to = "NCCL_IB_HCA>"},
	/* NCCL reads the one or the other. */
	{"NCCL_CONF_FILE", .yields_to = "~/.nccl.conf"},
	{0},
};

const struct consumer nccl_consumer = {
	.plan = plan,
	.variables = rows,
	.file = {"NCCL_", "nccl.conf", "NCCL_CONF_FILE", "", .longest_line = 1023, .takes_site_values = true},
	.site_file = {"nccl.conf", "", "etc"},
	.like_rails = {"NCCL_CROSS_NIC", "0"},
	.traits = SENDS_AT_PORTS_MTU,
};
