/* Shares are runs of pieces and are merged in order, so ids never depend on their number. */
#include "read/perf/samples/shares.h"

/* Less than this does not repay a profile of its own. */
enum { LEAST_SHARE = 2 * PIECE_SIZE };

typedef struct {
    Profile *profile; /* owned, unless it has no pieces: then it was counted ahead */
    const Range *first;
    const Range *end;
    uint64_t unreadable;
} Share;

typedef struct {
    const TallyPlan *plan;
    unsigned jobs;
    GArray *shares;
} Work;

static uint64_t size_of(const Range *first, const Range *end)
{
    uint64_t size = 0;
    for (const Range *piece = first; piece < end; piece++)
        size += piece->end - piece->begin;
    return size;
}

static void count_share(size_t index, void *data)
{
    const Work *work = data;
    Share *share = &g_array_index(work->shares, Share, index);
    if (!share->first)
        return;
    g_autoptr(Tally) tally =
        tally_new(work->plan, share->profile, size_of(share->first, share->end));
    for (const Range *piece = share->first; piece < share->end; piece++) {
        tally_piece(tally, piece);
        double done = (double)(piece + 1 - share->first) / (double)(share->end - share->first);
        if (index == 0)
            progress_report(&work->plan->request->progress, "reading",
                            SURVEY_PART + (1 - SURVEY_PART) * done);
    }
    share->unreadable = tally_finish(tally);
}

/* Pieces differ in size, so each goes to the share in which its middle falls. */
static void share_out(Work *work, const Range *first, const Range *end)
{
    Profile *profile = work->plan->recording->profile;
    uint64_t size = size_of(first, end), done = 0;
    uint64_t count = 1 + MIN(work->jobs - 1, size / LEAST_SHARE), last = UINT64_MAX;
    for (const Range *piece = first; piece < end; done += piece->end - piece->begin, piece++) {
        uint64_t part = (done + (piece->end - piece->begin) / 2) / (size / count + 1);
        if (part != last) {
            Share share = {work->shares->len ? profile_copy_header(profile) : profile, piece};
            g_array_append_val(work->shares, share);
        }
        g_array_index(work->shares, Share, work->shares->len - 1).end = piece + 1;
        last = part;
    }
}

static const Range *first_from(const Range *piece, const Range *end, uint64_t offset)
{
    while (piece < end && piece->begin < offset)
        piece++;
    return piece;
}

static void divide(Work *work, const Survey *survey)
{
    const Range *next = &g_array_index(survey->pieces, Range, 0), *end = next + survey->pieces->len;
    for (guint i = 0; survey->counted && i < survey->counted->len; i++) {
        const Stretch *stretch = &g_array_index(survey->counted, Stretch, i);
        share_out(work, next, first_from(next, end, stretch->begin));
        Share counted = {stretch->profile, .unreadable = stretch->unreadable};
        g_array_append_val(work->shares, counted);
        next = first_from(next, end, stretch_end(stretch));
    }
    share_out(work, next, end);
}

uint64_t count_in_shares(const TallyPlan *plan, const Survey *survey)
{
    unsigned jobs =
        tally_needs_all(plan, survey->samples) ? 1 : parallel_jobs(plan->request->options.jobs);
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(Share));
    Work work = {plan, jobs, shares};
    divide(&work, survey);
    parallel_for(shares->len, jobs, count_share, &work);

    uint64_t unreadable = 0;
    for (guint i = 0; i < shares->len; i++) {
        const Share *share = &g_array_index(shares, Share, i);
        unreadable += share->unreadable;
        if (share->profile == plan->recording->profile)
            continue;
        profile_absorb(plan->recording->profile, share->profile);
        if (share->first)
            profile_free(share->profile);
    }
    return unreadable;
}
