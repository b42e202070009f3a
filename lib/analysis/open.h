/* Reading inputs into a profile that is ready for analysis. */
#pragma once

#include "locks/locks.h"
#include "read/read.h"

/*
 * The inputs add up. The catalogues of `lock_files` tell which registers hold a lock's address.
 * Several threads may each open their own with one store.
 */
Profile *profile_open(const char *const *paths, size_t count, const ReadRequest *request,
                      const LockFiles *lock_files, GError **error);
