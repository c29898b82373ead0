/* Building and printing the commands' JSON. */
#pragma once

#include <json-c/json.h>
#include <stdio.h>

#include "policy/finding.h"

/* What is empty or NOT_KNOWN becomes null. */
void json_add_text(json_object *object, const char *key, const char *text);
void json_add_number(json_object *object, const char *key, int number);

void json_add_integer(json_object *object, const char *key, int64_t number);
void json_add_time(json_object *object, const char *key, int64_t time); /* 0 becomes null */
void json_add_count(json_object *object, const char *key, size_t count);
void json_add_flag(json_object *object, const char *key, bool flag);

/* Returns the child. */
json_object *json_add_child(json_object *object, const char *key, json_object *child);

/* Appends an object to a list, and returns it. */
json_object *json_add_item(json_object *list);

/* A list with an object for each of the items, which `add_members(object, &item)` fills. */
#define JSON_ADD_LIST(object, key, items, count, add_members)                                                      \
	do {                                                                                                       \
		json_object *list = json_add_child(object, key, json_object_new_array());                          \
		for (size_t index = 0; index < (count); index++)                                                   \
			add_members(json_add_item(list), &(items)[index]);                                         \
	} while (0)

json_object *json_of_finding(const struct finding *finding);

/* On one line. Frees the object. */
void json_print(json_object *object);
void json_write(json_object *object, FILE *out);
