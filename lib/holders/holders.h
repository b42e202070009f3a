/* The events `held` and `blocking`. docs/holders.md has the method. */
#pragma once

#include "locks/locks.h"

/* Adds them to a profile that has moments, and drops those. */
bool holders_add(Profile *profile, ImageStore *store, const LockFiles *files, unsigned jobs,
                 GError **error);
