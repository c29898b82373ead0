/*
 * What is known not to work as the value of a variable that a user sets. The prolog knows the node but not the
 * user's environment, and the plugin the reverse, so a rule is one line of text: a kind, then a list.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define EXPECT_ONE_OF "one-of "	    /* the whole value is in the list */
#define EXPECT_ONE_WORD "one-word " /* the value has no blank; takes no list */
#define EXPECT_NONE_OF "none-of "   /* no item of the value is in the list */
#define EXPECT_PORTS "ports "	    /* each device:port in the value is in the list; other items may be anything */
#define EXPECT_DEVICES "devices "   /* each item, device or device:port, is the start of one in the list */

/* If the value breaks the rule, says how, as in "names 'mlx5_3:1', which does not work here". */
bool expectation_is_broken(const char *rule, const char *value, char *how, size_t size);
