#include "probe/pair/traffic_class.h"

#include <string.h>

#include "probe/sysfs.h"

#define GLOBAL_CLASS "Global tclass="

/* Rules for single addresses follow on further lines. The driver applies those by itself. */
int traffic_class_of_port(const struct port_facts *port)
{
	struct sysfs sysfs;
	char text[64];
	int64_t class;

	if (port->link_layer != LINK_LAYER_ETHERNET || !sysfs_open(&sysfs, NULL))
		return NOT_KNOWN;
	sysfs_text(&sysfs, text, sizeof(text), DEVICE_PATH "/tc/%d/traffic_class", port->device.name, port->number);
	sysfs_close(&sysfs);
	text[strcspn(text, "\n")] = '\0';
	return text_starts(text, GLOBAL_CLASS) && text_to_number(text + strlen(GLOBAL_CLASS), 10, UINT8_MAX, &class)
		       ? (int)class
		       : NOT_KNOWN;
}
