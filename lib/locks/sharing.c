/*
 * Two uses conflict if they are by different threads and one of them writes. A use is truly shared
 * as far as conflicts overlap its bytes, and what remains is falsely shared as far as there are
 * other conflicts. A few samples must not decide for many, so a conflict accounts for at most a
 * fixed multiple of its own samples.
 */
#include "locks/sharing.h"

#include <glib.h>

/* False sharing is often lopsided: a cheap store makes a hot load miss. */
static const double TRUE_MULTIPLE = 2, FALSE_MULTIPLE = 16;
static const double NOTABLE_SHARE = 0.1, LEAST_EVIDENCE = 3;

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

static void classify_use(const Others *others, const LineUse *use, double *truly, double *falsely)
{
    double overlap = 0;
    for (unsigned at = use->first; at < use->end; at++)
        overlap = MAX(overlap, conflicts(use, others->bytes[at]));
    double shared = MIN(use->samples, TRUE_MULTIPLE * overlap);
    *truly += shared;
    *falsely +=
        MIN(use->samples - shared, FALSE_MULTIPLE * (conflicts(use, others->line) - overlap));
}

Sharing sharing_of(const LineUse *uses, size_t count)
{
    if (uses[0].tid == uses[count - 1].tid)
        return SHARING_NONE;
    unsigned size = 1;
    for (size_t i = 0; i < count; i++)
        size = MAX(size, uses[i].end);
    g_autofree Weight *bytes = g_new0(Weight, size);
    Others others = {.bytes = bytes};
    add_uses(&others, uses, count, 1);
    double total = others.line.all, outside_busiest = total, truly = 0, falsely = 0;
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end < count && uses[end].tid == uses[first].tid)
            continue;
        add_uses(&others, uses + first, end - first, -1);
        outside_busiest = MIN(outside_busiest, others.line.all);
        for (size_t i = first; i < end; i++)
            classify_use(&others, &uses[i], &truly, &falsely);
        add_uses(&others, uses + first, end - first, 1);
        first = end;
    }
    if (truly * FALSE_MULTIPLE / TRUE_MULTIPLE + falsely < NOTABLE_SHARE * total)
        return SHARING_NONE;
    if (outside_busiest < LEAST_EVIDENCE)
        return SHARING_UNKNOWN;
    return falsely > truly ? SHARING_FALSE : SHARING_TRUE;
}
