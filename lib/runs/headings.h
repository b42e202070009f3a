/* What the words in pasted throughput mean: the headings of columns, and names of variants. */
#pragma once

#include <stdbool.h>

typedef enum {
    ROLE_CLIENTS,
    ROLE_VARIANT,
    ROLE_THROUGHPUT,
    ROLE_REPEAT,  /* the throughput of one of several runs */
    ROLE_SETTING, /* rows that differ in it are not runs of one experiment */
    ROLE_DERIVED, /* worked out from other columns, or beside the point */
    ROLE_SUSPECT, /* likely so, going by one of its words */
    ROLE_OTHER,
} Role;

Role heading_role(const char *heading);

bool heading_is_per_minute(const char *heading);

/* Whether a text has a word such as "tps", which shows that more of its figures is better. */
bool names_throughput(const char *text);

/* Whether it has a word such as "master", which shows that it names a variant. */
bool names_baseline(const char *text);

/* Whether it is only a word such as "average", and so stands for no run of its own. */
bool names_summary(const char *text);

/* Whether it starts with a word such as "FAILED", where a figure should be. */
bool names_failure(const char *text);
