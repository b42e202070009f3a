/* The names under which rows of different builds meet. */
#pragma once

#include "base/diagnostics.h"
#include "base/string_pool.h"

bool group_pattern_check(const char *pattern, GError **error);

/* Whether a function is called by its address, for want of a name. */
bool is_address_name(const char *name);

typedef struct Naming Naming;

/* From the options of those names, which may be NULL. The answers are kept in `strings`. */
Naming *naming_new(char *const *aliases, char *const *groups, StringPool *strings);
void naming_free(Naming *naming);

/* The value of a key after aliases and groups. */
const char *naming_value(Naming *naming, const char *value);

/* The same for a function, which first loses its suffixes. */
const char *naming_function(Naming *naming, const char *name);

/* The same without qualifiers, which is what all functions of one name have in common. */
const char *naming_plain_function(Naming *naming, const char *name);

/* From now on, a function that naming_function() called `name` is called `other`. */
void naming_equate(Naming *naming, const char *name, const char *other);

/* A filter's patterns, with the other names that those functions may have. To be freed. */
char **naming_widen(const Naming *naming, char *const *patterns);

/* Warns of the aliases and groups that nothing has matched. */
void naming_report_unused(const Naming *naming, Diagnostics *diagnostics);
