/*
 * A share is a run of pieces, which one thread counts into a profile of its own. Ids go by first
 * appearance and the profiles are merged in order, so most results are the same for any number of
 * shares. For the others that number goes by the file, and never by --jobs.
 */
#include "read/perf/shares.h"

#include "profile/merge.h"

enum {
    LEAST_SHARE = 4 << 20, /* bytes; less does not repay a profile of its own */
    LEAST_FIXED_SAMPLES = 100000,
    FIXED_SHARE = 256 << 20,
    MOST_FIXED_SHARES = 8,
};

typedef struct {
    const CountPlan *plan;
    const FileRange *first;
    const FileRange *end;
    uint64_t size;
    Progress progress;
    double done_before, part; /* of all the progress of counting */
    Profile *profile;
    History history;
    Unreadable unreadable;
} Share;

static void count_share(size_t index, void *shares)
{
    Share *share = (Share *)shares + index;
    history_init(&share->history);
    Counter *counter = counter_new(share->plan, share->profile, &share->history, share->size);
    for (const FileRange *piece = share->first; piece < share->end; piece++) {
        counter_read(counter, piece);
        double done = (double)(piece + 1 - share->first) / (double)(share->end - share->first);
        progress_report(&share->progress, "reading",
                        SCAN_PART + (1 - SCAN_PART) * (share->done_before + share->part * done));
    }
    share->unreadable = counter_finish(counter);
}

static uint64_t share_count(const CountPlan *plan, const Scan *scan, unsigned jobs)
{
    Dependence dependence = count_dependence(plan, scan->tally.samples.count);
    if (dependence == DEPENDS_NOT)
        return MIN(jobs, 1 + scan->size / LEAST_SHARE);
    if (dependence == DEPENDS_WHOLLY || scan->tally.samples.count < 2 * LEAST_FIXED_SAMPLES)
        return 1;
    uint64_t count = 2;
    while (count < MOST_FIXED_SHARES && scan->size / count >= 2 * FIXED_SHARE)
        count *= 2;
    return count;
}

/* Pieces differ in size, so each goes to the share in which its middle falls. */
static GArray *divide(const CountPlan *plan, const Scan *scan, uint64_t count)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(Share));
    uint64_t done = 0, last = UINT64_MAX;
    for (guint i = 0; i < scan->pieces->len; i++) {
        const FileRange *piece = &g_array_index(scan->pieces, FileRange, i);
        uint64_t size = piece->end - piece->begin;
        uint64_t part = (done + size / 2) / (scan->size / count + 1);
        if (part != last) {
            Share next = {plan, piece};
            g_array_append_val(shares, next);
        }
        Share *share = &g_array_index(shares, Share, shares->len - 1);
        share->end = piece + 1;
        share->size += size;
        done += size;
        last = part;
    }
    return shares;
}

static void merge_share(Share *first, Share *later)
{
    Merge *merge = merge_begin(first->profile, later->profile);
    history_take(&first->history, &later->history, merge_threads(merge), merge_moment_keys(merge));
    merge_end(merge);
    first->unreadable.samples += later->unreadable.samples;
    first->unreadable.switches += later->unreadable.switches;
    history_clear(&later->history);
    profile_free(later->profile);
}

Unreadable count_in_shares(const CountPlan *plan, const Scan *scan, const ReadRequest *request)
{
    unsigned jobs = parallel_jobs(request->options.jobs);
    g_autoptr(GArray) list = divide(plan, scan, share_count(plan, scan, jobs));
    Share *shares = &g_array_index(list, Share, 0);
    for (guint i = 0; i < list->len; i++)
        shares[i].profile =
            i ? profile_copy_header(plan->recording->profile) : plan->recording->profile;
    for (guint first = 0; first < list->len; first += jobs) {
        guint count = MIN(jobs, list->len - first);
        shares[first].progress = request->progress;
        shares[first].done_before = (double)first / list->len;
        shares[first].part = (double)count / list->len;
        parallel_for(count, jobs, count_share, shares + first);
        for (guint i = MAX(first, 1); i < first + count; i++)
            merge_share(shares, &shares[i]);
    }
    waits_add(shares->profile, &shares->history, plan->switches,
              scan->size < LEAST_SHARE ? 1 : jobs);
    history_clear(&shares->history);
    return shares->unreadable;
}
