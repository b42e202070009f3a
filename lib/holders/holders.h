/* The events `held` and `blocking`. docs/holders.md has the method. */
#pragma once

#include "locks/locks.h"

typedef struct {
    ImageStore *store;
    const LockFiles *files;
    unsigned jobs;
    bool is_optional; /* they are left out unless they may matter; see contention.h */
} HolderRequest;

/* Adds them to a profile that has moments, and drops those. */
bool holders_add(Profile *profile, const HolderRequest *request, GError **error);
