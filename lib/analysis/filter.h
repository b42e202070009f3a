/* Matching the values of a filter. Where a list of them is NULL, everything matches. */
#pragma once

#include "profile/profile.h"

/* Whether a name is one of the patterns, or matches one that has * or ?. */
bool filter_matches(char **patterns, const char *name);

/* The same, and a name also matches without its qualifiers. */
bool filter_matches_function(char **patterns, const char *name);

bool filter_matches_event(char **patterns, const Event *event);

bool filter_matches_number(char **ranges, int32_t number);

/* Checks an option's value: a number, or a range such as 0-3. */
bool filter_check_numbers(const char *value, void *field, GError **error);
