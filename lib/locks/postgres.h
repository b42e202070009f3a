/* What is particular to PostgreSQL's locks, beyond the catalogue. */
#pragma once

#include "profile/profile.h"

/* Then a semaphore is a process's own, on which it waits for LWLocks. */
bool postgres_was_recorded(const Profile *profile);

/* The LWLock that is `offset` past where a variable points, if all versions agree; else NULL. */
const char *postgres_lock_at(const char *variable, int64_t offset);
