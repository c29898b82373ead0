#include "probe/ethtool.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "policy/facts.h"
#include "util/array.h"
#include "util/memory.h"

/*
 * Older kernels write as many statistics as there are by then, whatever we made room for, and more channels bring
 * more of them. Pages that nothing writes to cost nothing.
 */
enum { MOST_STATISTICS = 1 << 17 };

static bool ask(const char *netdev, void *command)
{
	struct ifreq request = {.ifr_data = command};
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool is_answered = fd >= 0 && TEXT_COPY(request.ifr_name, netdev) && ioctl(fd, SIOCETHTOOL, &request) == 0;

	if (fd >= 0)
		close(fd);
	return is_answered;
}

bool ethtool_has_driver(const char *netdev, const char *driver)
{
	struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};

	return ask(netdev, &info) && text_equal(info.driver, driver);
}

int64_t ethtool_statistic(const char *netdev, const char *name)
{
	struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};

	if (!ask(netdev, &info) || info.n_stats > MOST_STATISTICS / 2)
		return NOT_KNOWN;

	struct ethtool_gstrings *names = memory_new(1, sizeof(*names) + (size_t)MOST_STATISTICS * ETH_GSTRING_LEN);
	struct ethtool_stats *values = memory_new(1, sizeof(*values) + MOST_STATISTICS * sizeof(*values->data));
	int64_t value = NOT_KNOWN;

	*names = (struct ethtool_gstrings){ETHTOOL_GSTRINGS, ETH_SS_STATS, info.n_stats};
	*values = (struct ethtool_stats){ETHTOOL_GSTATS, info.n_stats};
	if (ask(netdev, names) && ask(netdev, values) && names->len == values->n_stats)
		for (size_t i = 0; i < names->len; i++)
			if (strncmp((const char *)names->data + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN) == 0 &&
			    values->data[i] < INT64_MAX)
				value = (int64_t)values->data[i];
	free(names);
	free(values);
	return value;
}

void module_serial(const uint8_t memory[MODULE_START_BYTES], char *serial, size_t size)
{
	enum { SERIAL_BYTES = 16 };
	/* The first byte says what it is, as SFF-8024 numbers them. */
	static const struct {
		const char *identifiers;
		size_t at;
	} layouts[] = {
		{"\x03", 68},			   /* SFP: SFF-8472 */
		{"\x0c\x0d\x11", 196},		   /* QSFP: SFF-8636 */
		{"\x18\x19\x1b\x1e\x1f\x20", 166}, /* QSFP-DD, OSFP and others: CMIS */
	};

	serial[0] = '\0';
	for (size_t i = 0; memory[0] && i < COUNT_OF(layouts); i++)
		if (strchr(layouts[i].identifiers, memory[0]))
			text_format(serial, size, "%.*s", SERIAL_BYTES, (const char *)memory + layouts[i].at);
	text_clean(text_trim(serial));
	/* Memory that was never written. */
	if (!serial[strspn(serial, "?")])
		serial[0] = '\0';
}

void ethtool_module_serial(const char *netdev, char *serial, size_t size)
{
	struct ethtool_eeprom *memory = memory_new(1, sizeof(*memory) + MODULE_START_BYTES);

	*memory = (struct ethtool_eeprom){.cmd = ETHTOOL_GMODULEEEPROM, .len = MODULE_START_BYTES};
	serial[0] = '\0';
	if (ask(netdev, memory))
		module_serial(memory->data, serial, size);
	free(memory);
}
