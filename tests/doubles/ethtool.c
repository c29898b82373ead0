/*
 * No test may see the interfaces of the machine that runs it. Below the live root, ethtool/NETDEV/ holds `driver`
 * and a file for each statistic.
 */
#include "probe/sysfs.h"

bool fake_has_driver(const char *netdev, const char *driver) __asm__("__wrap_ethtool_has_driver");
int64_t fake_statistic(const char *netdev, const char *name) __asm__("__wrap_ethtool_statistic");

bool fake_has_driver(const char *netdev, const char *driver)
{
	struct sysfs root;
	char text[32];

	sysfs_open(&root, NULL);
	sysfs_text(&root, text, sizeof(text), "ethtool/%s/driver", netdev);
	sysfs_close(&root);
	return text_equal(text, driver);
}

int64_t fake_statistic(const char *netdev, const char *name)
{
	struct sysfs root;

	sysfs_open(&root, NULL);

	int64_t value = sysfs_number(&root, 10, "ethtool/%s/%s", netdev, name);

	sysfs_close(&root);
	return value;
}
