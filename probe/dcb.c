#include "probe/dcb.h"

#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "probe/netlink.h"

enum { MOST_STACKED = 3 };

/* No message names the trust mode. mlx5 trusts DSCP for as long as the table has an entry for one. */
static void take_settings(void *context, const void *header, struct netlink_data attributes)
{
	struct roce_facts *card = context;
	struct netlink_data ieee = netlink_find(attributes, DCB_ATTR_IEEE);
	struct netlink_data table = netlink_find(ieee, DCB_ATTR_IEEE_APP_TABLE);
	struct ieee_pfc pfc;
	struct dcb_app entry;

	(void)header;
	if (netlink_copy(netlink_find(ieee, DCB_ATTR_IEEE_PFC), &pfc, sizeof(pfc)))
		card->pfc_priorities = pfc.pfc_en;
	if (table.bytes)
		card->maps_dscp = false;
	while (netlink_copy(netlink_next(&table, DCB_ATTR_IEEE_APP), &entry, sizeof(entry)))
		card->maps_dscp |= entry.selector == IEEE_8021QAZ_APP_SEL_DSCP;
}

static struct roce_facts of_card(const char *netdev)
{
	struct roce_facts card = {.pfc_priorities = NOT_KNOWN, .maps_dscp = NOT_KNOWN};
	struct dcbmsg header = {.cmd = DCB_CMD_IEEE_GET};

	netlink_ask(&(struct netlink_question){RTM_GETDCB, .header = {&header, sizeof(header)},
					       .attributes = {{DCB_ATTR_IFNAME, {netdev, strlen(netdev) + 1}}},
					       .take = take_settings, .context = &card});
	return card;
}

static int of_both(int a, int b)
{
	return a == NOT_KNOWN || b == NOT_KNOWN ? NOT_KNOWN : a & b;
}

/* A VLAN or a bond has no settings of its own. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static struct roce_facts of_interface(struct sysfs *sysfs, const char *netdev, int depth)
{
	struct listing files = sysfs_list(sysfs, NETDEV_PATH, netdev);
	struct roce_facts all = {.pfc_priorities = UINT8_MAX, .maps_dscp = true};
	bool is_stacked = false;

	for (size_t i = 0; i < files.count && depth < MOST_STACKED; i++) {
		if (!text_starts(listing_name(&files, i), "lower_"))
			continue;

		struct roce_facts lower =
			of_interface(sysfs, listing_name(&files, i) + strlen("lower_"), depth + 1);

		all.pfc_priorities = of_both(all.pfc_priorities, lower.pfc_priorities);
		all.maps_dscp = of_both(all.maps_dscp, lower.maps_dscp);
		is_stacked = true;
	}
	listing_free(&files);
	return is_stacked ? all : of_card(netdev);
}

void dcb_read(struct sysfs *sysfs, const char *netdev, struct roce_facts *facts)
{
	struct roce_facts all = of_interface(sysfs, netdev, 0);

	facts->pfc_priorities = all.pfc_priorities;
	facts->maps_dscp = all.maps_dscp;
}
