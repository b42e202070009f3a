#include "locks/words.h"

#include "base/compare.h"
#include "locks/data_names.h"

enum { USUAL_SIZE = 8 }; /* of a lock whose family does not say */

typedef struct {
    Access word;
    LockUse use;
} WordUse;

struct Words {
    Interner uses;
};

Words *words_new(void)
{
    Words *words = g_new(Words, 1);
    interner_init(&words->uses, sizeof(WordUse), sizeof(WordUse));
    return words;
}

void words_free(Words *words)
{
    interner_clear(&words->uses);
    g_free(words);
}

/* Each process has its own copy of a static lock, but the copies count as one. */
static Access plain_word(const Access *word)
{
    bool ignores_owner = word->kind == MEMORY_STATIC || word->kind == MEMORY_UNKNOWN;
    return (Access){word->address, word->bias,    ignores_owner ? 0 : word->owner,
                    word->module,  word->mapping, word->kind};
}

void words_add(Words *words, const Access *word, const LockUse *use)
{
    WordUse key = {plain_word(word), *use};
    interner_add(&words->uses, &key, sizeof key);
}

static int compare_memory(const Access *a, const Access *b)
{
    return COMPARE(a->kind, b->kind) ?: COMPARE(a->owner, b->owner) ?: COMPARE(a->module, b->module) ?: COMPARE(a->mapping, b->mapping);
}

int compare_places(const Access *a, const Access *b)
{
    return compare_memory(a, b) ?: COMPARE(a->address, b->address);
}

/* A word that only the code gave has no bias, so those with one come first. */
static int compare_uses(const void *left, const void *right)
{
    const Access *a = left, *b = right;
    return compare_places(a, b) ?: COMPARE(b->bias, a->bias);
}

uint64_t lock_distance(const Lock *lower, const Lock *upper)
{
    return compare_memory(&lower->word, &upper->word) ? UINT64_MAX
                                                      : upper->word.address - lower->word.address;
}

/* The more specific family wins: a lock, then its primitives, then atomics, then a bare futex. */
static int family_rank(const Catalogue *catalogue, const Family *family)
{
    if (family->name == catalogue_futex(catalogue)->name)
        return 0;
    if (family->name == catalogue_atomic(catalogue)->name || family->signals)
        return 1;
    return family->is_primitive || family->is_call ? 2 : 3;
}

static const Family *better_family(const Catalogue *catalogue, const Family *a, const Family *b)
{
    int lead = family_rank(catalogue, b) - family_rank(catalogue, a) ?: strcmp(a->name, b->name);
    return lead > 0 ? b : a;
}

static void lock_clear(void *lock)
{
    g_clear_pointer(&((Lock *)lock)->uses, g_array_unref);
}

static GArray *one_lock_a_word(const Words *words, const Catalogue *catalogue)
{
    g_autoptr(GArray) uses =
        interner_list(&words->uses, g_array_new(FALSE, FALSE, sizeof(WordUse)));
    g_array_sort(uses, compare_uses);
    GArray *locks = g_array_new(FALSE, FALSE, sizeof(Lock));
    g_array_set_clear_func(locks, lock_clear);
    Lock *lock = NULL;
    for (guint i = 0; i < uses->len; i++) {
        const WordUse *next = &g_array_index(uses, WordUse, i);
        if (!lock || compare_places(&lock->word, &next->word) != 0) {
            Lock fresh = {next->word, next->word.address + 1, next->use.family,
                          g_array_new(FALSE, FALSE, sizeof(LockUse))};
            g_array_append_val(locks, fresh);
            lock = &g_array_index(locks, Lock, locks->len - 1);
        }
        lock->family = better_family(catalogue, lock->family, next->use.family);
        g_array_append_vals(lock->uses, &next->use, 1);
    }
    return locks;
}

/* Three words in a row are an array of small locks, where two are the halves of one. */
static bool is_in_packed_array(const Lock *words, size_t count, size_t at)
{
    return (at >= 2 && lock_distance(&words[at - 2], &words[at - 1]) < USUAL_SIZE) ||
           (at + 1 < count && lock_distance(&words[at], &words[at + 1]) < USUAL_SIZE);
}

static bool is_part_of(const LockSources *sources, const Lock *lock, const Lock *word,
                       bool is_packed)
{
    const Family *family = better_family(sources->catalogue, lock->family, word->family);
    const Family *other = family == lock->family ? word->family : lock->family;
    return lock_distance(lock, word) < (family->size
                                            ?: is_packed ? 0
                                                         : USUAL_SIZE) &&
           (other->name == family->name || family_rank(sources->catalogue, other) < 3) &&
           data_variable(sources->images, &lock->word) ==
               data_variable(sources->images, &word->word);
}

/* The spinlock that guards a lock's queue must not give that lock its name. */
static void add_uses_of_part(Lock *lock, const GArray *uses)
{
    for (guint i = 0; i < uses->len; i++) {
        LockUse use = g_array_index(uses, LockUse, i);
        use.may_name = use.may_name && !use.site->is_of_word;
        g_array_append_val(lock->uses, use);
    }
}

GArray *words_to_locks(const Words *words, const LockSources *sources)
{
    g_autoptr(GArray) single = one_lock_a_word(words, sources->catalogue);
    GArray *locks = g_array_new(FALSE, FALSE, sizeof(Lock));
    g_array_set_clear_func(locks, lock_clear);
    Lock *all = (Lock *)(void *)single->data, *lock = NULL;
    for (guint i = 0; i < single->len; i++) {
        if (lock && is_part_of(sources, lock, &all[i], is_in_packed_array(all, single->len, i))) {
            lock->end = all[i].end;
            lock->family = better_family(sources->catalogue, lock->family, all[i].family);
            add_uses_of_part(lock, all[i].uses);
        } else {
            g_array_append_val(locks, all[i]);
            lock = &g_array_index(locks, Lock, locks->len - 1);
            all[i].uses = NULL;
        }
    }
    return locks;
}

const Lock *lock_holding(const GArray *locks, const Access *word)
{
    Lock wanted = {plain_word(word)};
    size_t later = 0;
    for (size_t end = locks->len; later < end;) {
        size_t middle = later + (end - later) / 2;
        if (compare_places(&g_array_index(locks, Lock, middle).word, &wanted.word) <= 0)
            later = middle + 1;
        else
            end = middle;
    }
    const Lock *lock = later ? &g_array_index(locks, Lock, later - 1) : NULL;
    return lock && lock_distance(lock, &wanted) <
                       MAX(lock->end - lock->word.address, lock->family->size)
               ? lock
               : NULL;
}
