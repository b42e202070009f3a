/* A wrong cause is worse than none, so each needs a clear majority, and there are gaps between. */
#include "causes/rule.h"

static const double SOME = 0.1, MANY = 0.25, MOST = 0.5, NEARLY_ALL = 0.8;
static const double LEAST_RIVAL_SAMPLES = 3, LEAST_CHANGES = 4;

/* Below the first, a miss is likely; past the second, it costs more than a wrong guess at a branch.
 */
static const double LEAST_SPREAD = 2 * CORE_CACHE_SIZE, LEAST_PROVEN_SPREAD = 1 << 20;

/*
 * Samples show the order of a scan only if it covers a small part of its memory between two of
 * them. This is five times what the fastest covers in a nanosecond or a cycle, in bytes.
 */
static const double ARRAY_REACH = 160, LIST_REACH = 64;

static Cause decided(const Findings *findings, CauseKind kind, Ground ground, double share)
{
    const Rivals *rivals = &findings->rivals;
    return (Cause){
        kind,
        ground,
        .samples = findings->footprint.samples,
        .share = share,
        .bytes = MAX(findings->footprint.cold_bytes, findings->footprint.page_bytes),
        .rival_threads = rivals->threads,
        .rival_code = rivals->code,
        .rivals_write = rivals->write,
        .is_false_sharing = rivals->samples && rivals->same_byte_share < MANY * rivals->share &&
                            !(findings->changed_share >= MANY),
    };
}

static Cause proven(Cause cause, bool is_proof)
{
    cause.is_proof = is_proof;
    return cause;
}

static bool has_rivals(const Findings *findings, double share)
{
    return findings->rivals.samples >= LEAST_RIVAL_SAMPLES && findings->rivals.share >= share;
}

static bool has_changes(const Findings *findings)
{
    return findings->changes >= LEAST_CHANGES && findings->changed_share >= MANY;
}

static bool keeps_to_few_lines(const Footprint *footprint)
{
    return footprint->hot_share >= NEARLY_ALL || (footprint->repeated_page_share >= NEARLY_ALL &&
                                                  footprint->page_bytes <= CORE_CACHE_SIZE);
}

/* Values that change are another thread's doing if it uses the line, or if this one writes nothing.
 */
static Cause cause_of_changes(const Findings *findings)
{
    const Rivals *rivals = &findings->rivals;
    bool is_shared = rivals->frequented_share >= MOST ||
                     (!findings->may_write_itself && findings->changed_share >= MOST);
    return decided(findings, is_shared ? CAUSE_SHARED : CAUSE_UNKNOWN, GROUND_CHANGES,
                   findings->changed_share);
}

static Cause cause_on_few_lines(const Findings *findings)
{
    const Footprint *footprint = &findings->footprint;
    const Rivals *rivals = &findings->rivals;
    bool writes_alone = rivals->rewritten_share >= MOST && rivals->frequented_share < MOST;
    if (has_changes(findings) && rivals->has_company && !writes_alone)
        return cause_of_changes(findings);
    if (rivals->possible_share >= SOME)
        return decided(findings, CAUSE_UNKNOWN, GROUND_RIVALS, rivals->possible_share);
    /* Part of an address says nothing of the rest, and lists that end at one node may start
     * anywhere. */
    if (findings->partial_share >= MANY ||
        (findings->next_share >= MANY && footprint->busiest_share >= MOST))
        return decided(findings, CAUSE_UNKNOWN, GROUND_ADDRESS_LOST, 0);
    bool is_by_lines = footprint->hot_share >= NEARLY_ALL;
    Cause cause = decided(findings, CAUSE_COMPACT, GROUND_FOOTPRINT,
                          is_by_lines ? footprint->hot_share : footprint->repeated_page_share);
    cause.bytes = is_by_lines ? footprint->hot_bytes : footprint->page_bytes;
    return cause;
}

/* The least memory over which samples in no order mean accesses in no order. */
static double least_extent(const Findings *findings)
{
    double reach = findings->step_share >= MOST   ? ARRAY_REACH
                   : findings->next_share >= MOST ? LIST_REACH
                                                  : 0;
    return reach * findings->gap;
}

static Cause cause_on_many_lines(const Findings *findings)
{
    const Footprint *footprint = &findings->footprint;
    double cold_share = 1 - footprint->hot_share, bytes = (double)footprint->cold_bytes;
    bool is_wide = cold_share >= MOST && bytes >= LEAST_SPREAD;
    /* No prefetcher follows leaps from page to page, though they may all go one way. */
    if (is_wide && footprint->ordered_share >= NEARLY_ALL)
        return decided(findings, findings->leap_share >= MOST ? CAUSE_UNKNOWN : CAUSE_SEQUENTIAL,
                       GROUND_ORDER, footprint->ordered_share);
    /* With so many lines, most of their writers go unseen. */
    if (has_rivals(findings, MANY))
        return decided(findings, CAUSE_UNKNOWN, GROUND_RIVALS, findings->rivals.share);
    if (!is_wide || (double)footprint->extent < least_extent(findings))
        return decided(findings, CAUSE_UNKNOWN, GROUND_FOOTPRINT, cold_share);
    if (findings->touched_share >= MOST)
        return decided(findings, CAUSE_UNKNOWN, GROUND_JUST_TOUCHED, findings->touched_share);
    return proven(decided(findings, CAUSE_SPREAD, GROUND_FOOTPRINT, cold_share),
                  bytes >= LEAST_PROVEN_SPREAD);
}

static Cause cause_by_addresses(const Findings *findings)
{
    if (!has_rivals(findings, MOST))
        return keeps_to_few_lines(&findings->footprint) ? cause_on_few_lines(findings)
                                                        : cause_on_many_lines(findings);
    if (findings->touched_share >= MOST)
        return decided(findings, CAUSE_SHARED, GROUND_RIVALS, findings->rivals.share);
    return proven(decided(findings, CAUSE_SHARED, GROUND_RIVALS, findings->rivals.share),
                  findings->rivals.certain_share >= MOST);
}

static Cause measured(const Findings *findings, CauseKind kind, LevelKind level)
{
    Cause cause = decided(findings, kind, GROUND_LEVELS, findings->level_shares[level]);
    cause.samples = findings->level_samples;
    return proven(cause, level != LEVEL_NEAR);
}

/* A level says that a line was far, but not always that another core had it; rivals may. */
Cause cause_from(const Findings *findings)
{
    Cause inferred = cause_by_addresses(findings);
    const double *levels = findings->level_shares;
    if (findings->level_samples < LEAST_SAMPLES)
        return inferred;
    if (levels[LEVEL_CONTENDED] >= MANY)
        return measured(findings, CAUSE_SHARED, LEVEL_CONTENDED);
    if (levels[LEVEL_NEAR] >= MOST)
        return inferred.kind == CAUSE_SEQUENTIAL ? inferred
                                                 : measured(findings, CAUSE_COMPACT, LEVEL_NEAR);
    return inferred.kind == CAUSE_SHARED ? proven(inferred, true)
                                         : measured(findings, CAUSE_SPREAD, LEVEL_FAR);
}

/* The pairs of samples that found one value tell how many values there are to find. */
Cause cause_from_values(double samples, double new_share, double rising_share)
{
    double repeats = (1 - new_share) * samples;
    double values = samples * samples / 2 / (repeats + 3);
    if (sizeof(uint64_t) * values < LEAST_PROVEN_SPREAD || rising_share >= NEARLY_ALL ||
        1 - rising_share >= NEARLY_ALL)
        return (Cause){.ground = GROUND_ADDRESS_LOST};
    return (Cause){CAUSE_SPREAD, GROUND_VALUES, true, .samples = samples, .share = new_share};
}
