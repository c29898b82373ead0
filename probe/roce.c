#include "probe/roce.h"

#include <stdlib.h>
#include <string.h>

#include "probe/dcb.h"
#include "util/array.h"

enum { MOST_FILE_BYTES = 65536 };

#define NUMBERS_OF(facts)                                                                                          \
	{                                                                                                          \
		&(facts)->index, &(facts)->segment, &(facts)->leaves_by, &(facts)->arp_ignore,                     \
			&(facts)->arp_announce, &(facts)->arp_filter, &(facts)->rp_filter,                         \
			&(facts)->pfc_priorities, &(facts)->maps_dscp                                              \
	}

const struct roce_facts roce_unknown = {.was_asked = true,
					NOT_KNOWN,
					NOT_KNOWN,
					NOT_KNOWN,
					NOT_KNOWN,
					NOT_KNOWN,
					NOT_KNOWN,
					NOT_KNOWN,
					NOT_KNOWN,
					NOT_KNOWN};

static struct roce_facts parse_numbers(const char *text)
{
	struct roce_facts facts = roce_unknown;
	int *const numbers[] = NUMBERS_OF(&facts);
	char word[16];
	int64_t number;

	for (size_t i = 0; i < COUNT_OF(numbers) && text_next_item(&text, ' ', word, sizeof(word)); i++)
		if (text_to_number(word, 10, INT32_MAX, &number))
			*numbers[i] = (int)number;
	return facts;
}

static struct roce_facts read_captured(struct sysfs *sysfs, const char *netdev)
{
	char text[MOST_FILE_BYTES], *rest;

	sysfs_raw_text(sysfs, text, sizeof(text), ROCE_FILE);
	for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
		if (text_equal(strsep(&line, " "), netdev) && line)
			return parse_numbers(line);
	return (struct roce_facts){0};
}

struct roce_facts roce_read(struct sysfs *sysfs, const struct host_addresses *addresses, const char *netdev,
			    bool reads_dcb)
{
	struct roce_facts facts = roce_unknown;

	if (!sysfs->is_live)
		return read_captured(sysfs, netdev);
	if (addresses)
		arp_read(sysfs, addresses, netdev, &facts);
	if (reads_dcb)
		dcb_read(sysfs, netdev, &facts);
	return facts;
}

void roce_write_line(const char *netdev, const struct roce_facts *facts, FILE *out)
{
	const int *const numbers[] = NUMBERS_OF(facts);

	fputs(netdev, out);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		fprintf(out, " %d", *numbers[i]);
	fputc('\n', out);
}
