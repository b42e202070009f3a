#include "causes/rivals.h"

#include "causes/tally.h"

#include <math.h>

/*
 * A store that takes a cycle can make a load wait for hundreds, so a rival's sample may account for
 * that many of the instruction's. It is sure to account for a few.
 */
static const double MOST_MULTIPLE = 256, CERTAIN_MULTIPLE = 32;

/* One thread's samples on one line. */
typedef struct {
    uint64_t line;
    const Use *first;
    double samples;
    uint64_t bytes; /* a bit for each */
} OwnLine;

typedef struct {
    const UseIndex *index;
    Images *images;
    Rivals rivals;
    double samples;                     /* of the instruction */
    Interner threads, functions, lines; /* Tally, of the rivals */
} Search;

static uint64_t bytes_of(const Access *access)
{
    unsigned size = CLAMP(access->size, 1, 64);
    return UINT64_MAX >> (64 - size) << (access->address & 63);
}

static void note_rival(Search *search, const Use *rival)
{
    const char *code = images_site(search->images, rival->count->key.location)->name;
    tally_of(&search->threads, (uint32_t)rival->tid);
    tally_of(&search->functions, (uintptr_t)code)->samples += rival->samples;
    search->rivals.write |= (rival->access->flags & ACCESS_WRITE) != 0;
}

/* Whoever writes a line takes it from all others, and whoever reads it takes it from its writer. */
static void search_line(Search *search, const OwnLine *own, SliceRange when)
{
    UseList all = uses_of_line(search->index, (uint32_t)own->line, when);
    double possible = 0, samples = 0, on_same_bytes = 0;
    bool is_frequented = false, is_rewritten = false;
    for (size_t i = 0; i < all.count; i++) {
        const Use *other = &all.uses[i];
        bool is_own = other->tid == own->first->tid, writes = other->access->flags & ACCESS_WRITE;
        Overlap overlap = is_own ? OVERLAP_NONE : overlap_of_work(search->index, other, when);
        is_frequented |= overlap == OVERLAP_SURE;
        is_rewritten |= is_own && writes;
        if (!overlap || !(writes || own->first->access->flags & ACCESS_WRITE))
            continue;
        note_rival(search, other);
        possible += other->samples;
        if (overlap != OVERLAP_SURE)
            continue;
        samples += other->samples;
        on_same_bytes += bytes_of(other->access) & own->bytes ? other->samples : 0;
    }
    Rivals *rivals = &search->rivals;
    rivals->share += fmin(own->samples, MOST_MULTIPLE * samples) / search->samples;
    rivals->possible_share += fmin(own->samples, MOST_MULTIPLE * possible) / search->samples;
    rivals->certain_share += fmin(own->samples, CERTAIN_MULTIPLE * samples) / search->samples;
    rivals->same_byte_share +=
        samples ? own->samples * on_same_bytes / samples / search->samples : 0;
    rivals->frequented_share += is_frequented * own->samples / search->samples;
    rivals->rewritten_share += is_rewritten * own->samples / search->samples;
    /* Several threads find the same rivals. */
    Tally *line = tally_of(&search->lines, own->line);
    rivals->samples += fmax(samples - line->samples, 0);
    line->samples = fmax(samples, line->samples);
}

static void search_thread(Search *search, UseList thread)
{
    g_auto(Interner) lines;
    interner_init(&lines, sizeof(uint64_t), sizeof(OwnLine));
    for (const Use *use = thread.uses; use < thread.uses + thread.count; use++) {
        OwnLine *own = interner_get(&lines, &(uint64_t){use->line}, sizeof(uint64_t));
        *own = (OwnLine){use->line, own->first ?: use, own->samples + use->samples,
                         own->bytes | bytes_of(use->access)};
        /* The other processes that map it need not have been recorded. */
        search->rivals.has_company |= use->access->kind == MEMORY_SHARED;
    }
    SliceRange when = time_of(thread);
    for (uint32_t id = 0; id < lines.count; id++)
        search_line(search, interner_item(&lines, id), when);
    search->rivals.has_company =
        search->rivals.has_company || has_company(search->index, thread.uses, when);
}

static const char *busiest_function(const Interner *functions)
{
    Tally most = {0};
    for (uint32_t id = 0; id < functions->count; id++) {
        const Tally *tally = interner_item(functions, id);
        bool wins_tie =
            tally->samples == most.samples &&
            g_strcmp0((const char *)(uintptr_t)tally->key, (const char *)(uintptr_t)most.key) < 0;
        most = tally->samples > most.samples || wins_tie ? *tally : most;
    }
    return (const char *)(uintptr_t)most.key;
}

Rivals rivals_of(const UseIndex *index, Images *images, UseList uses)
{
    Search search = {index, images, .samples = samples_in(uses)};
    Interner *tallies[] = {&search.threads, &search.functions, &search.lines};
    for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++)
        tallies_init(tallies[i]);
    while (uses.count)
        search_thread(&search, take_thread(&uses));
    search.rivals.threads = search.threads.count;
    search.rivals.code = busiest_function(&search.functions);
    for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++)
        interner_clear(tallies[i]);
    return search.rivals;
}
