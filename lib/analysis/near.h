/* Suggesting what a mistyped name may have meant. */
#pragma once

#include <glib.h>

/* The few of `names` that are most like `wanted`, joined by commas; to be freed. May be empty. */
char *near_names(const char *wanted, const GPtrArray *names);
