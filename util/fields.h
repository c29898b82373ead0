/*
 * Turns a structure into bytes for another node, and back, by a table of its fields.
 *
 * The bytes follow from the table alone, and never from a build's enum values or layout: the fields in the table's
 * order, a number as eight bytes with the lowest first, a text with a zero after it, and names as a text.
 */
#pragma once

#include "util/array.h"
#include "util/text.h"

enum field_type { FIELD_END, FIELD_NUMBER, FIELD_TEXT, FIELD_BYTES, FIELD_NAME, FIELD_NAME_SET, FIELD_LIST };

/* A table ends with {0}. */
struct field {
	enum field_type type;
	size_t offset, size;
	int64_t least, most; /* of a number; `most` also counts the names, or the room in a list */
	const char *(*name_of)(unsigned value); /* NULL for a value without one */
	const struct field *items;
	size_t count_offset; /* of a list's uint32_t count; SIZE_MAX if it is always full */
};

#define FIELD_ROW(kind, owner, member, ...)                                                                        \
	{                                                                                                          \
		.type = (kind), offsetof(owner, member), sizeof(((owner *)0)->member), __VA_ARGS__                 \
	}
// NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no parentheses around a member
#define FIELD_ITEMS(owner, member, table, count_offset)                                                            \
	FIELD_ROW(FIELD_LIST, owner, member[0], 0, COUNT_OF(((owner *)0)->member), NULL, table, count_offset)
// NOLINTEND(bugprone-macro-parentheses)

#define WIRE_NUMBER(owner, member, low, high) FIELD_ROW(FIELD_NUMBER, owner, member, low, high)
#define WIRE_FLAG(owner, member) WIRE_NUMBER(owner, member, 0, 1)
#define WIRE_TEXT(owner, member) FIELD_ROW(FIELD_TEXT, owner, member, 0)
#define WIRE_BYTES(owner, member) FIELD_ROW(FIELD_BYTES, owner, member, 0)
/* An unknown name is read as `count`, and left out of a set of bits. */
#define WIRE_NAME(owner, member, count, names) FIELD_ROW(FIELD_NAME, owner, member, 0, count, names)
#define WIRE_NAME_SET(owner, member, count, names) FIELD_ROW(FIELD_NAME_SET, owner, member, 0, count, names)
#define WIRE_STRUCT(owner, member, table) FIELD_ROW(FIELD_LIST, owner, member, 0, 1, NULL, table, SIZE_MAX)
#define WIRE_ARRAY(owner, member, table) FIELD_ITEMS(owner, member, table, SIZE_MAX)
#define WIRE_LIST(owner, member, count, table) FIELD_ITEMS(owner, member, table, offsetof(owner, count))

/* Returns the number of bytes, or 0 if they don't fit. */
size_t fields_write(const struct field *fields, const void *structure, void *bytes, size_t room);

/* Makes text printable. Refuses a number out of range, and too few bytes or too many. */
bool fields_read(const struct field *fields, const void *bytes, size_t length, void *structure);
