/* Building and printing the commands' JSON. */
#pragma once

#include <json-c/json.h>

#include "policy/finding.h"

/* What is empty or NOT_KNOWN becomes null. */
void json_add_text(json_object *object, const char *key, const char *text);
void json_add_number(json_object *object, const char *key, int number);

/* Returns the child. */
json_object *json_add_child(json_object *object, const char *key, json_object *child);

json_object *json_of_finding(const struct finding *finding);

/* On one line. Frees the object. */
void json_print(json_object *object);
