/*
 * Two uses conflict if they are by different threads at about one time, and one writes. A use is
 * truly shared as far as conflicts overlap its bytes, and what remains is falsely shared as far as
 * there are other conflicts. A few samples must not decide for many, so a conflict accounts for at
 * most a fixed multiple of its own samples. Bytes that nobody writes need never have moved, so a
 * line on which they are read beside another thread's writes is falsely shared, whatever else it
 * has.
 */
#include "locks/sharing.h"

#include <glib.h>
#include <stdlib.h>

enum { LONGEST_LINE = 4096 };

/* False sharing is often lopsided: a cheap store makes a hot load miss. */
static const double TRUE_MULTIPLE = 2, FALSE_MULTIPLE = 16;
static const double NOTABLE_SHARE = 0.1, LEAST_EVIDENCE = 3;
static const double NOTABLE_CONSTANT_SHARE = 0.03, LEAST_CONSTANT_SAMPLES = 5;

/* Uses are at one time if they are within the shortest run of slices that has so many samples. */
static const double SAMPLES_AT_ONCE = 32;

typedef struct {
    double all, writes;
} Weight;

/* The uses of all threads but one. */
typedef struct {
    Weight line;
    Weight *bytes;
} Others;

const char *sharing_name(Sharing sharing)
{
    static const char *const names[] = {"none", "", "true", "false"};
    return names[sharing];
}

static void add_uses(Others *others, const LineUse *uses, size_t count, double sign)
{
    for (const LineUse *use = uses; use < uses + count; use++) {
        Weight weight = {sign * use->samples, use->writes ? sign * use->samples : 0};
        others->line.all += weight.all;
        others->line.writes += weight.writes;
        for (unsigned at = use->first; at < use->end; at++) {
            others->bytes[at].all += weight.all;
            others->bytes[at].writes += weight.writes;
        }
    }
}

static double conflicts(const LineUse *use, Weight others)
{
    return use->writes ? others.all : others.writes;
}

typedef struct {
    double truly, falsely;
    double constants; /* the part of `falsely` that is on bytes which nobody writes */
    bool is_written[LONGEST_LINE];
} Verdicts;

static void classify_use(const Others *others, const LineUse *use, Verdicts *verdicts)
{
    double overlap = 0;
    bool is_written = false;
    for (unsigned at = use->first; at < use->end; at++) {
        overlap = MAX(overlap, conflicts(use, others->bytes[at]));
        is_written |= verdicts->is_written[at];
    }
    double truly = MIN(use->samples, TRUE_MULTIPLE * overlap);
    double falsely =
        MIN(use->samples - truly, FALSE_MULTIPLE * (conflicts(use, others->line) - overlap));
    verdicts->truly += truly;
    verdicts->falsely += falsely;
    verdicts->constants += is_written ? 0 : falsely;
}

static int compare_threads(const void *left, const void *right)
{
    const LineUse *a = left, *b = right;
    return (a->tid > b->tid) - (a->tid < b->tid);
}

static int compare_times(const void *left, const void *right)
{
    const LineUse *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time) ?: compare_threads(a, b)
           ?: a->first - b->first ?: a->end - b->end ?: a->writes - b->writes;
}

/* So that the verdict does not depend on what else the profile keeps apart. It sorts by time. */
static size_t join_equal_uses(LineUse *uses, size_t count)
{
    qsort(uses, count, sizeof *uses, compare_times);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept && compare_times(&uses[kept - 1], &uses[i]) == 0)
            uses[kept - 1].samples += uses[i].samples;
        else
            uses[kept++] = uses[i];
    return kept;
}

static size_t end_of_thread(const LineUse *uses, size_t count, size_t first)
{
    size_t end = first;
    while (end < count && uses[end].tid == uses[first].tid)
        end++;
    return end;
}

static void classify_window(LineUse *uses, size_t count, Verdicts *verdicts)
{
    qsort(uses, count, sizeof *uses, compare_threads);
    unsigned size = 1;
    for (size_t i = 0; i < count; i++)
        size = MAX(size, uses[i].end);
    g_autofree Weight *bytes = g_new0(Weight, size);
    Others others = {.bytes = bytes};
    add_uses(&others, uses, count, 1);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_thread(uses, count, first);
        add_uses(&others, uses + first, end - first, -1);
        for (size_t i = first; i < end; i++)
            classify_use(&others, &uses[i], verdicts);
        add_uses(&others, uses + first, end - first, 1);
    }
}

/* A window also ends where all its threads have used the line for the last time. */
static void classify_in_time(LineUse *uses, size_t count, Verdicts *verdicts)
{
    g_autoptr(GHashTable) last_uses = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(last_uses, GINT_TO_POINTER(uses[i].tid), GSIZE_TO_POINTER(i));
    double samples = 0;
    for (size_t first = 0, last = 0, at = 0; at < count; at++) {
        samples += uses[at].samples;
        last = MAX(last,
                   GPOINTER_TO_SIZE(g_hash_table_lookup(last_uses, GINT_TO_POINTER(uses[at].tid))));
        bool is_enough = samples >= SAMPLES_AT_ONCE || last == at;
        if (at + 1 < count && (!is_enough || uses[at + 1].time == uses[at].time))
            continue;
        classify_window(uses + first, at + 1 - first, verdicts);
        first = at + 1;
        samples = 0;
    }
}

Sharing sharing_of(LineUse *uses, size_t count)
{
    qsort(uses, count, sizeof *uses, compare_threads);
    if (uses[0].tid == uses[count - 1].tid)
        return SHARING_NONE;
    double total = 0, busiest = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_thread(uses, count, first);
        double own = 0;
        for (size_t i = first; i < end; i++)
            own += uses[i].samples;
        total += own;
        busiest = MAX(busiest, own);
    }
    Verdicts verdicts = {0};
    for (const LineUse *use = uses; use < uses + count; use++)
        if (use->writes || use->hides_writer)
            memset(verdicts.is_written + use->first, true, use->end - use->first);
    classify_in_time(uses, join_equal_uses(uses, count), &verdicts);
    if (verdicts.truly * FALSE_MULTIPLE / TRUE_MULTIPLE + verdicts.falsely < NOTABLE_SHARE * total)
        return SHARING_NONE;
    if (total - busiest < LEAST_EVIDENCE)
        return SHARING_UNKNOWN;
    bool has_constants =
        verdicts.constants >= MAX(LEAST_CONSTANT_SAMPLES, NOTABLE_CONSTANT_SHARE * total);
    return has_constants || verdicts.falsely > verdicts.truly ? SHARING_FALSE : SHARING_TRUE;
}
