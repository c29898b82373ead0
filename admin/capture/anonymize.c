/*
 * Each address and GUID becomes a number in the order of first sight, so equal ones stay equal and nothing can be
 * worked back. What a check looks at is kept: an empty slot, a link-local address, IPv4 or IPv6.
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "admin/capture/tree.h"
#include "policy/address.h"
#include "util/array.h"

enum { MAC_BYTES = 6, GUID_BYTES = 8, GID_BYTES = 16, IPOIB_BYTES = 20, IPV4_AT = 12 };

#define HEX_DIGITS "0123456789abcdefABCDEF"

struct anonymizer {
	const char *node, *alias;
	const struct policy *policy;
	uint64_t *seen;
	size_t count;
};

/* Zero stays zero. */
static uint64_t replacement(struct anonymizer *anonymizer, uint64_t value)
{
	size_t index = 0;

	if (value == 0)
		return 0;
	while (index < anonymizer->count && anonymizer->seen[index] != value)
		index++;
	if (index == anonymizer->count) {
		anonymizer->seen = memory_grow(anonymizer->seen, anonymizer->count, sizeof(*anonymizer->seen));
		anonymizer->seen[anonymizer->count++] = value;
	}
	return index + 1;
}

static void replace_bytes(struct anonymizer *anonymizer, uint8_t *bytes, size_t count)
{
	uint64_t value = 0;

	for (size_t i = 0; i < count; i++)
		value = value << 8 | bytes[i];
	for (value = replacement(anonymizer, value); count > 0; value >>= 8)
		bytes[--count] = (uint8_t)value;
}

static uint8_t prefix_mask(int bits, int byte)
{
	int left = bits - 8 * byte;

	return (uint8_t)(left >= 8 ? 0xff : left <= 0 ? 0 : 0xff << (8 - left));
}

/* The length of the narrowest subnet of the policy that holds the address, or 0. */
static int named_prefix_bits(const struct policy *policy, const uint8_t *address)
{
	int longest = 0;

	for (size_t i = 0; policy && i < policy->groups.count; i++) {
		for (size_t j = 0; j < policy->groups.items[i].rules.count; j++) {
			const struct subnet *subnet = &policy->groups.items[i].rules.items[j].subnet;

			if (subnet->prefix_bits > longest && gid_is_in_subnet(address, subnet))
				longest = subnet->prefix_bits;
		}
	}
	return longest;
}

/* Routable addresses move to the ranges set aside for benchmarks and for documentation. */
static void replace_address(struct anonymizer *anonymizer, uint8_t *address)
{
	static const uint8_t link_local[GUID_BYTES] = {0xfe, 0x80}, zero[GUID_BYTES];
	int kept_bits = named_prefix_bits(anonymizer->policy, address);
	bool is_link_local = gid_is_link_local(address);
	uint8_t original[GID_BYTES], *ipv4 = address + IPV4_AT;

	memcpy(original, address, GID_BYTES);
	if (gid_is_ipv4(address)) {
		replace_bytes(anonymizer, ipv4, 4);
		memcpy(ipv4, is_link_local ? (uint8_t[]){169, 254} : (uint8_t[]){198, 18}, 2);
	} else {
		if (memcmp(address, link_local, GUID_BYTES) != 0 && memcmp(address, zero, GUID_BYTES) != 0) {
			replace_bytes(anonymizer, address, GUID_BYTES);
			memcpy(address, is_link_local ? link_local : (const uint8_t[]){0x20, 0x01, 0x0d, 0xb8}, 4);
		}
		replace_bytes(anonymizer, address + GUID_BYTES, GUID_BYTES);
	}
	for (int byte = 0; byte < GID_BYTES; byte++)
		address[byte] ^= (address[byte] ^ original[byte]) & prefix_mask(kept_bits, byte);
}

static void rewrite_gid(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	uint8_t address[GID_BYTES];
	char trimmed[64];

	TEXT_COPY(trimmed, text);
	if (inet_pton(AF_INET6, text_trim(trimmed), address) != 1)
		return;
	replace_address(anonymizer, address);
	for (size_t i = 0; i < GID_BYTES; i += 2)
		fprintf(out, "%02x%02x%c", address[i], address[i + 1], i + 2 < GID_BYTES ? ':' : '\n');
}

/* A GUID or a hardware address, told apart by length, and spelled as it was. */
static void rewrite_hex(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	uint8_t bytes[IPOIB_BYTES] = {0};
	size_t digits = 0;

	if (text[strspn(text, HEX_DIGITS ": \r\n")])
		return;
	for (const char *at = text; *at; at++)
		if (isxdigit((unsigned char)*at) && digits++ < 2 * sizeof(bytes))
			bytes[(digits - 1) / 2] =
				(uint8_t)(bytes[(digits - 1) / 2] << 4 | strtol((char[]){*at, 0}, NULL, 16));
	if (digits / 2 == GID_BYTES || digits / 2 == IPOIB_BYTES)
		replace_address(anonymizer, bytes + digits / 2 - GID_BYTES);
	else if (digits / 2 == GUID_BYTES || digits / 2 == MAC_BYTES)
		replace_bytes(anonymizer, bytes, digits / 2);
	else
		memset(bytes, 0, sizeof(bytes));
	for (size_t digit = 0; *text; text++) {
		if (!isxdigit((unsigned char)*text)) {
			fputc(*text, out);
			continue;
		}
		fprintf(out, "%x", bytes[digit / 2 % sizeof(bytes)] >> (digit % 2 ? 0 : 4) & 0xf);
		digit++;
	}
}

/* udev may name an interface or a device after its address: enx0c42a1000001, rocex0c42a10300000001. */
static void rewrite_names(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	for (const char *at = text; *at;) {
		bool follows_prefix = at > text && *at == 'x' && isalpha((unsigned char)at[-1]);
		int digits = follows_prefix ? (int)strspn(at + 1, HEX_DIGITS) : 0;

		fputc(*at++, out);
		if (digits == 2 * MAC_BYTES || digits == 2 * GUID_BYTES) {
			fprintf(out, "%0*llx", digits,
				(unsigned long long)replacement(anonymizer, strtoull(at, NULL, 16)));
			at += digits;
		}
	}
}

static bool names_the_node(const struct anonymizer *anonymizer, const char *word)
{
	size_t length = strcspn(anonymizer->node, ".");

	return strncasecmp(word, anonymizer->node, length) == 0 && !isalnum((unsigned char)word[length]);
}

static void rewrite_registry_word(struct anonymizer *anonymizer, const char *word, FILE *out)
{
	uint8_t address[GID_BYTES] = {[IPV4_AT - 2] = 0xff, 0xff};
	char text[INET6_ADDRSTRLEN];

	if (inet_pton(AF_INET, word, address + IPV4_AT) == 1) {
		replace_address(anonymizer, address);
		fputs(inet_ntop(AF_INET, address + IPV4_AT, text, sizeof(text)), out);
	} else if (inet_pton(AF_INET6, word, address) == 1) {
		replace_address(anonymizer, address);
		fputs(inet_ntop(AF_INET6, address, text, sizeof(text)), out);
	} else if (names_the_node(anonymizer, word)) {
		fputs(anonymizer->alias, out);
	} else {
		rewrite_names(anonymizer, word, out);
	}
}

/* An entry may give an address or a host name for its interface. Comments go, and lines keep their numbers. */
static void rewrite_registry(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	while (*text) {
		size_t length = strcspn(text, " \t\r\n\"#/");
		char *word = memory_check(strndup(text, length));

		rewrite_registry_word(anonymizer, word, out);
		free(word);
		text += length;
		if (*text)
			fputc(*text, out);
		text += *text == '#' ? strcspn(text, "\r\n") : *text != '\0';
	}
}

typedef void rewriter(struct anonymizer *anonymizer, const char *text, FILE *out);

static rewriter *rewriter_for(const struct tree_entry *entry)
{
	static const struct {
		const char *glob;
		rewriter *rewrite;
	} table[] = {
		{"*/gids/*", rewrite_gid},
		{"*_guid", rewrite_hex},
		{"*/address", rewrite_hex},
		{"*/dat.conf", rewrite_registry},
	};

	for (size_t i = 0; S_ISREG(entry->mode) && i < COUNT_OF(table); i++)
		if (fnmatch(table[i].glob, entry->path, 0) == 0)
			return table[i].rewrite;
	return rewrite_names;
}

static char *rewritten(struct tree *tree, struct anonymizer *anonymizer, rewriter *rewrite, const char *text)
{
	char *result = NULL;
	size_t size;
	FILE *out = memory_check(open_memstream(&result, &size));

	rewrite(anonymizer, text, out);
	fclose(out);

	char *kept = arena_text(&tree->arena, memory_check(result));

	free(result);
	return kept;
}

void tree_anonymize(struct tree *tree, const char *node, const char *alias, const struct policy *policy)
{
	struct anonymizer anonymizer = {.node = node, .alias = alias, .policy = policy};

	for (struct tree_entry *entry = tree->entries; entry < tree->entries + tree->count; entry++) {
		entry->content = rewritten(tree, &anonymizer, rewriter_for(entry), entry->content);
		entry->size = strlen(entry->content);
		entry->path = rewritten(tree, &anonymizer, rewrite_names, entry->path);
	}
	free(anonymizer.seen);
}
