/* The names that a user gives to ranges of addresses, with --lock-names. */
#pragma once

#include "profile/profile.h"

typedef struct {
    const char *name;
    const char *mapping; /* or NULL, if `start` is a run-time address */
    uint64_t start;
    uint64_t size;
    uint64_t stride; /* zero unless it is repeated, as the locks of an array are */
    uint64_t count;
} NamedRange;

typedef struct Names Names;

Names *names_new(void);
void names_free(Names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Names, names_free)

/* Comes before any look-up. `name` is for errors. Ranges may not overlap, unless repeated. */
bool names_extend(Names *names, const char *name, const char *text, GError **error);

/* The range that holds an address, or NULL. `offset` gets how far into it that is. */
const NamedRange *names_find(const Names *names, const Profile *profile, const Access *access,
                             uint64_t *offset);
