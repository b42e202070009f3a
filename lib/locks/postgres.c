#include "locks/postgres.h"

bool postgres_was_recorded(const Profile *profile)
{
    for (ModuleId id = 1; id < profile->modules->len; id++)
        if (g_str_equal(profile_module(profile, id)->name, "postgres"))
            return true;
    return false;
}

/* The first individual locks have kept their numbers since version 10. */
const char *postgres_lock_at(const char *variable, int64_t offset)
{
    enum { STRIDE = 128 };
    static const char *const names[] = {
        NULL,
        "ShmemIndexLock",
        "OidGenLock",
        "XidGenLock",
        "ProcArrayLock",
        "SInvalReadLock",
        "SInvalWriteLock",
        "WALBufMappingLock",
        "WALWriteLock",
        "ControlFileLock",
    };
    bool is_known = g_str_equal(variable, "MainLWLockArray") && offset % STRIDE == 0 &&
                    (uint64_t)offset / STRIDE < G_N_ELEMENTS(names);
    return is_known ? names[offset / STRIDE] : NULL;
}
