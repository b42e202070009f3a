/* The events `held` and `blocking`. docs/holders.md has the method. */
#pragma once

#include "locks/locks.h"

/* Adds them to a profile that has ticks, after its waits, and drops the ticks. */
bool holders_add(Profile *profile, ImageStore *store, const LockFiles *files, GError **error);
