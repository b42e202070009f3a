/* How a group's period divides among a few names, as one short text. */
#pragma once

#include <glib.h>

typedef struct Shares Shares;

Shares *shares_new(void);
void shares_free(Shares *shares);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shares, shares_free)

/* The name is copied. A NULL one counts towards the whole only. */
void shares_add(Shares *shares, const char *name, double weight);

unsigned shares_count(const Shares *shares);

/* The largest, as "BufferAlloc 67%, GetSnapshotData 22%"; NULL if none has a name. To be freed. */
char *shares_text(const Shares *shares);

/* The same without percentages, and with as many as `most`: "left, right". */
char *shares_names(const Shares *shares, unsigned most);
