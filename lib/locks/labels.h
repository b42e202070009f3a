/* What locks and their rows are called. No name depends on who takes a lock most. */
#pragma once

#include "locks/words.h"

/* Sets `name`, `is_name_sure` and `partition`. */
void lock_find_name(const LockSources *sources, Lock *lock);

/* The row of some Locks. Its label may yet be another row's too. `takers` is to be freed. */
LockRow lock_row_of(const LockSources *sources, const GPtrArray *locks);

/* "unknown LWLock from GetSnapshotData", or without its first word. `caller` may be NULL. */
const char *lock_label_by_caller(const LockSources *sources, const Family *family,
                                 const char *caller, bool is_unknown);
