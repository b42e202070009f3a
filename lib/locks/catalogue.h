/* What is known of functions by their names: catalogue.txt, and whatever the user adds. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum __attribute__((packed)) {
    PHASE_NONE,
    PHASE_ACQUIRING,
    PHASE_SPINNING,
    PHASE_RELEASING,
    PHASE_COUNT,
} Phase;

const char *phase_name(Phase phase);

typedef struct {
    const char *name;  /* equal names have one address */
    unsigned size;     /* of one lock in bytes, or zero */
    bool is_primitive; /* other locks are made of it, and then their family counts */
    bool is_call;      /* the kernel's half of a lock of the program's */
    bool parks;        /* its waiters sleep on something of their own, not on the lock */
    bool signals;      /* it may stand for a lock, or for work to do, as a condition variable may */
    bool unlocks;      /* a thread that waits on it gives up the lock that it took last */
    bool is_lasting;   /* it is kept after its taker returns, so only releases tell who held it */
    bool has_readers;
} Family;

typedef enum {
    ROLE_NONE,
    ROLE_IGNORED, /* not a lock's, whatever its instructions are */
    ROLE_LOCK,
    ROLE_WRAPPER, /* never the caller of a lock */
    ROLE_BACKOFF, /* spinning where a lock calls it, and else idle */
    ROLE_IDLE,
    ROLE_IO,
} Role;

typedef enum {
    SCOPE_USER = 1 << 0,
    SCOPE_KERNEL = 1 << 1,
    SCOPE_ANY = SCOPE_USER | SCOPE_KERNEL,
} Scope;

typedef struct {
    Role role;
    Phase phase;
    Scope scope;
    const Family *family; /* of a lock */
} Entry;

/* What a call does to a critical section. */
typedef enum __attribute__((packed)) {
    SECTION_NONE,
    SECTION_END,
    SECTION_EXCLUSIVE, /* this and the next two begin one */
    SECTION_SHARED,
    SECTION_EITHER,
} SectionEffect;

typedef struct {
    SectionEffect effect;
    const Family *family;
    bool is_listed; /* else its code must tell */
} SectionRule;

typedef struct Catalogue Catalogue;

/* It starts as the built-in one. */
Catalogue *catalogue_new(void);
void catalogue_free(Catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalogue, catalogue_free)

/* Comes before any look-up. `name` is for errors. */
bool catalogue_extend(Catalogue *catalogue, const char *name, const char *text, GError **error);

/* Never NULL. Versions, clone suffixes, parameters and leading underscores make no difference. */
const Entry *catalogue_find(const Catalogue *catalogue, const char *function, Scope scope);

/* `argument` is the call's second if that is a constant, and else negative. */
SectionRule catalogue_section(const Catalogue *catalogue, const char *function, int64_t argument);

/* What the words of a function's name hint at. */
typedef struct {
    Phase phase;
    bool is_lock; /* a word such as "mutex", where one such as "release" gives only the phase */
    bool is_idle;
    SectionEffect mode; /* exclusive, shared or none */
} Hint;

Hint catalogue_hint(const Catalogue *catalogue, const char *function);

/* The name of all that `caller` takes with the functions under one `family` line, or NULL. */
const char *catalogue_named(const Catalogue *catalogue, const Family *family, const char *caller);

/* The lock of a family that `caller` usually takes, or NULL. */
const char *catalogue_likely(const Catalogue *catalogue, const Family *family, const char *caller);

/* Whether one holder of the lock with this label does the work of all who wait. */
bool catalogue_batches(const Catalogue *catalogue, const char *lock);

/* The first family of that name, or NULL. */
const Family *catalogue_family(const Catalogue *catalogue, const char *name);

/* The families of lock time that is known only from its instructions, or only from registers. */
const Family *catalogue_atomic(const Catalogue *catalogue);
const Family *catalogue_futex(const Catalogue *catalogue);
