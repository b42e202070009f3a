/*
 * A share is a run of pieces, which one thread counts into a profile of its own. Ids go by first
 * appearance and the profiles are merged in order, so no result depends on the number of shares.
 */
#include "read/perf/shares.h"

/* Less than this does not repay a profile of its own. */
enum { LEAST_SHARE = 4 << 20 };

typedef struct {
    const CountPlan *plan;
    Profile *profile;
    Progress progress;
    const FileRange *first;
    const FileRange *end;
    uint64_t size;
    uint64_t unreadable;
} Share;

static void count_share(size_t index, void *shares)
{
    Share *share = (Share *)shares + index;
    Counter *counter = counter_new(share->plan, share->profile, share->size);
    for (const FileRange *piece = share->first; piece < share->end; piece++) {
        counter_read(counter, piece);
        double done = (double)(piece + 1 - share->first) / (double)(share->end - share->first);
        progress_report(&share->progress, "reading", SCAN_PART + (1 - SCAN_PART) * done);
    }
    share->unreadable = counter_finish(counter);
}

/* Pieces differ in size, so each goes to the share in which its middle falls. */
static GArray *divide(const CountPlan *plan, const Scan *scan, uint64_t count)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(Share));
    Profile *profile = plan->recording->profile;
    uint64_t done = 0, last = UINT64_MAX;
    for (guint i = 0; i < scan->pieces->len; i++) {
        const FileRange *piece = &g_array_index(scan->pieces, FileRange, i);
        uint64_t size = piece->end - piece->begin;
        uint64_t part = (done + size / 2) / (scan->size / count + 1);
        if (part != last) {
            Share next = {plan, i ? profile_copy_header(profile) : profile, .first = piece};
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

uint64_t count_in_shares(const CountPlan *plan, const Scan *scan, const ReadRequest *request)
{
    unsigned jobs = count_needs_all(plan, scan->samples) ? 1 : parallel_jobs(request->options.jobs);
    g_autoptr(GArray) list = divide(plan, scan, MIN(jobs, 1 + scan->size / LEAST_SHARE));
    Share *shares = &g_array_index(list, Share, 0);
    shares[0].progress = request->progress;
    parallel_for(list->len, jobs, count_share, shares);

    uint64_t unreadable = shares[0].unreadable;
    for (guint i = 1; i < list->len; i++) {
        unreadable += shares[i].unreadable;
        profile_merge(shares[0].profile, shares[i].profile);
        profile_free(shares[i].profile);
    }
    return unreadable;
}
