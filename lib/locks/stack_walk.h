/* Reading a stack from the inside out, to tell what its thread waits for and on whose behalf. */
#pragma once

#include "locks/sites.h"

typedef enum {
    REASON_OTHER,
    REASON_LOCK,
    REASON_IO,
    REASON_IDLE,
    REASON_PREEMPTED,
    REASON_CONDITION, /* a signal from another thread, which may stand for a lock or for work */
} Reason;

typedef struct {
    Reason reason;
    Phase phase;          /* of a lock or a condition */
    const Family *family; /* likewise */
    const Frame *frame;   /* the first outside the lock or wait; or NULL */
    const char *caller;   /* the nearest named function from there on; or NULL */
    const LockSite *site; /* or NULL */
    bool is_in_call;      /* the kernel is at work on the lock's word, as for a futex */
    bool is_parked;       /* on a word of the waiter's own, which says nothing of the lock */
    bool is_in_kernel;    /* the lock is one of the kernel's own */
    bool has_backed_off;  /* it has yielded or slept in a spin loop */
} Activity;

/* Its site, unless the call there is of another lock, as when a condition retakes its mutex. */
static inline const LockSite *activity_naming_site(const Activity *activity)
{
    const LockSite *site = activity->site;
    bool is_other = site && site->family && site->family->name != activity->family->name &&
                    (site->family->signals || !activity->family->is_primitive);
    return is_other ? NULL : site;
}

/* What is known of the functions of one profile. */
typedef struct {
    const Profile *profile;
    const Catalogue *catalogue;
    LockCodes *codes;
    Wrappers *wrappers;
    LockSites *sites;
    Interner entries;
    bool is_postgres;
} Walker;

void walker_init(Walker *walker, const Profile *profile, const Catalogue *catalogue);
void walker_clear(Walker *walker);

/* A text profile may not say whether a function is the kernel's or a program's. */
Scope module_scope(const Module *module);

/* `name` may be NULL, and is known by its address. */
const Entry *walker_entry(Walker *walker, const char *name, ModuleId module);

static inline bool entry_is_call(const Entry *entry)
{
    return entry->role == ROLE_LOCK && entry->family->is_call;
}

/* Names made of addresses change with every build, so a named function further out is better. */
const char *frames_lasting_name(Frames stack, size_t at);

/* The function that a stack is in, or from which it went into the kernel. May be NULL. */
const char *frames_place(Frames stack, const Profile *profile);

enum { FARTHEST_LOCK = 8 }; /* user frames between a sleep and the lock that it is for */

/* For a wait, or a sample in a system call. `access` has the AccessFlags of its futex. */
Activity walk_from_call(Walker *walker, Frames frames, bool is_wait, uint16_t access);

/* For a sample in the program. `phase` is that of the instruction that it is blamed on. */
Activity walk_from_leaf(Walker *walker, Frames frames, Phase phase);
