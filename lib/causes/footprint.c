#include "causes/footprint.h"

#include "causes/tally.h"

#include <math.h>

enum { MOST_HOT_LINES = CORE_CACHE_SIZE >> LINE_BITS, LEAST_STEPS = 12, REGION_BITS = 18 };

/* Added to the pages that were seen twice, so that a lucky few cannot make much of little. */
static const double CAUTION = 3;

/* Pages are told apart within one thread, since each thread has the caches of a core to fill. */
typedef struct {
    unsigned bits;
    double pairs;  /* of pages that were seen once */
    double once;   /* the samples on those */
    double twice;  /* pages */
    uint32_t seen; /* by the thread that saw the most */
} PageCounts;

/* Forked processes have a copy each of what is at one address, and each core needs only one. */
static uint64_t line_of(const Use *use)
{
    return use->access->kind == MEMORY_SHARED ? ~(uint64_t)use->line
                                              : use->access->address >> LINE_BITS;
}

static int compare_tallies(const void *left, const void *right)
{
    const Tally *a = *(Tally *const *)left, *b = *(Tally *const *)right;
    return (a->samples < b->samples) - (a->samples > b->samples);
}

static void find_hot_lines(Footprint *footprint, Interner *lines)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(lines->count);
    for (uint32_t id = 0; id < lines->count; id++)
        g_ptr_array_add(sorted, interner_item(lines, id));
    g_ptr_array_sort(sorted, compare_tallies);
    footprint->busiest_share = ((const Tally *)sorted->pdata[0])->samples / footprint->samples;
    for (guint i = 0; i < MIN(sorted->len, MOST_HOT_LINES); i++) {
        Tally *line = sorted->pdata[i];
        line->is_hot = line->samples > 1;
        footprint->hot_share += line->is_hot ? line->samples / footprint->samples : 0;
        footprint->hot_bytes += 1 << LINE_BITS;
    }
}

/* A page has so many `bits`. With `lines`, only the samples on cold ones count. */
static PageCounts count_pages(UseList rest, unsigned bits, Interner *lines)
{
    PageCounts counts = {bits};
    g_auto(Interner) pages;
    tallies_init(&pages);
    while (rest.count) {
        UseList thread = take_thread(&rest);
        for (const Use *use = thread.uses; use < thread.uses + thread.count; use++)
            if (!lines || !tally_of(lines, line_of(use))->is_hot)
                tally_of(&pages, (use->access->address + use->access->bias) >> bits)->samples +=
                    use->samples;
        double once = 0;
        for (uint32_t id = 0; id < pages.count; id++) {
            double samples = ((const Tally *)interner_item(&pages, id))->samples;
            once += samples <= 1 ? samples : 0;
            counts.twice += samples > 1 && samples <= 2;
        }
        counts.once += once;
        counts.pairs += fmax(once * (once - 1) / 2, 0);
        counts.seen = MAX(counts.seen, pages.count);
        interner_empty(&pages);
    }
    return counts;
}

/* Chao's estimate of unseen species, which a few busy pages do not sway. */
static uint64_t estimate_bytes(PageCounts counts)
{
    return (uint64_t)fmin(counts.seen + counts.pairs / (counts.twice + CAUTION), 0x1p40)
           << counts.bits;
}

static double ordered_share(UseList uses)
{
    double rising = 0, falling = 0;
    for (const Use *use = uses.uses + 1; use < uses.uses + uses.count; use++) {
        if (use->tid != use[-1].tid || use->line == use[-1].line)
            continue;
        rising += use->access->address > use[-1].access->address;
        falling += use->access->address < use[-1].access->address;
    }
    return rising + falling >= LEAST_STEPS ? fmax(rising, falling) / (rising + falling) : NAN;
}

Footprint footprint_of(UseList uses)
{
    Footprint footprint = {samples_in(uses), .ordered_share = ordered_share(uses)};
    g_auto(Interner) lines;
    tallies_init(&lines);
    for (const Use *use = uses.uses; use < uses.uses + uses.count; use++)
        tally_of(&lines, line_of(use))->samples += use->samples;
    find_hot_lines(&footprint, &lines);
    footprint.cold_bytes = estimate_bytes(count_pages(uses, PAGE_BITS, &lines));
    footprint.extent = estimate_bytes(count_pages(uses, REGION_BITS, &lines));
    PageCounts all = count_pages(uses, PAGE_BITS, NULL);
    footprint.repeated_page_share = 1 - all.once / footprint.samples;
    footprint.page_bytes = (uint64_t)all.seen << PAGE_BITS;
    return footprint;
}
