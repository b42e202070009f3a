/* How a period divides among a few names. */
#pragma once

#include <glib.h>

typedef struct Shares Shares;

Shares *shares_new(void);
void shares_free(Shares *shares);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shares, shares_free)

/* The name is copied. A NULL one counts towards the whole only. */
void shares_add(Shares *shares, const char *name, double period);

typedef struct {
    const char *name;
    double percent;
} Share;

/* A Share for each name, largest first and ties as added. The names last as long as `shares`. */
GArray *shares_list(const Shares *shares);
