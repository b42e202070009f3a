#include "events/events.h"

#include "events/kinds.h"
#include "events/spelling.h"

#include <string.h>

/* No machine has so many counters; it bounds the search for pairs. */
enum { MOST_PAIRED_EVENTS = 256 };

/* Events are globs over Spelling.words. Of rows with one name, the first that fits counts. */
typedef struct {
    const char *name;
    const char *heading;
    const char *numerator;
    const char *denominator;
    bool is_percentage;
} Rule;

static const Rule rules[] = {
    {"ipc", "IPC",
     "instructions inst_retired inst_retired_any inst_retired_any_p inst_retired_prec_dist "
     "instruction_retired instructions_retired retired_instructions ex_ret_instr pm_inst_cmpl "
     "pm_run_inst_cmpl",
     CYCLE_EVENTS, false},
    {"cache_miss_rate", "cache miss", "cache_misses", "cache_references", true},
    {"l1_miss_rate", "L1 miss", "l1_dcache_load_misses", "l1_dcache_loads", true},
    {"l1_miss_rate", "L1 miss", "l1d_cache_refill", "l1d_cache", true},
    {"l1_miss_rate", "L1 miss", "data_cache_misses", "data_cache_accesses", true},
    {"l1_miss_rate", "L1 miss", "pm_ld_miss_l1", "pm_ld_ref_l1", true},
    {"l1_miss_rate", "L1 miss", "mem_load_retired_l1_miss mem_load_uops_retired_l1_miss",
     "mem_inst_retired_all_loads mem_uops_retired_all_loads", true},
    {"l2_miss_rate", "L2 miss", "l2d_cache_refill", "l2d_cache", true},
    {"l2_miss_rate", "L2 miss", "l2_rqsts_miss", "l2_rqsts_references", true},
    {"llc_miss_rate", "LLC miss", "llc_load_misses", "llc_loads", true},
    {"llc_miss_rate", "LLC miss", "llc_misses longest_lat_cache_miss last_level_cache_misses",
     "llc_refs llc_references longest_lat_cache_reference last_level_cache_references", true},
    {"llc_miss_rate", "LLC miss", "ll_cache_miss_rd", "ll_cache_rd", true},
    {"tlb_miss_rate", "TLB miss", "dtlb_load_misses", "dtlb_loads", true},
    {"branch_miss_rate", "branch miss",
     "branch_misses br_misp_retired_all_branches mispredicted_branch_retired br_mis_pred_retired "
     "retired_mispredicted_branch_instructions retired_branch_instructions_mispredicted "
     "ex_ret_brn_misp pm_br_mpred_cmpl",
     "branches branch_instructions br_inst_retired_all_branches branch_instructions_retired "
     "br_retired retired_branch_instructions ex_ret_brn pm_br_cmpl",
     true},
    {"backend_stalled", "stalled",
     "stalled_cycles_backend idle_cycles_backend stall_backend resource_stalls_any "
     "cycle_activity_stalls_total pm_cmplu_stall",
     CYCLE_EVENTS, true},
    {"frontend_stalled", "starved", "stalled_cycles_frontend idle_cycles_frontend stall_frontend",
     CYCLE_EVENTS, true},
};

/* Where an event counts: only events with the same scope can be divided. */
static char *scope_of(const Spelling *spelling)
{
    bool user = strchr(spelling->modifiers, 'u'), kernel = strchr(spelling->modifiers, 'k');
    const char *pmu = g_str_equal(spelling->pmu, "cpu") ? "" : spelling->pmu;
    const char *mode = user == kernel ? "" : user ? "u" : "k";
    return g_strconcat(pmu, *pmu && *mode ? "_" : "", mode, NULL);
}

typedef struct {
    EventId id;
    char *scope;
} ScopedEvent;

static void scoped_event_clear(void *scoped)
{
    g_free(((ScopedEvent *)scoped)->scope);
}

static GArray *events_matching(const Profile *profile, const char *globs)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(ScopedEvent));
    g_array_set_clear_func(found, scoped_event_clear);
    for (EventId id = 0; id < MIN(profile->events->len, MOST_PAIRED_EVENTS); id++) {
        const Event *event = profile_event(profile, id);
        g_auto(Spelling) spelling = spelling_parse(event->name);
        if (event->shares_only || strchr(spelling.base, '@') ||
            !spelling_among(spelling.words, globs))
            continue;
        ScopedEvent scoped = {id, scope_of(&spelling)};
        g_array_append_val(found, scoped);
    }
    return found;
}

/* Scopes are few, so their names can last for ever. */
static const char *qualified(const char *text, const char *separator, const char *scope)
{
    if (!*scope || g_str_equal(scope, "u"))
        return text;
    g_autofree char *joined = g_strconcat(text, separator, scope, NULL);
    return g_intern_string(joined);
}

static void add_ratio(GArray *ratios, const Rule *rule, const ScopedEvent *above,
                      const ScopedEvent *below)
{
    EventRatio ratio = {
        .name = qualified(rule->name, "_", above->scope),
        .heading = qualified(rule->heading, " ", above->scope),
        .numerator = above->id,
        .denominator = below->id,
        .is_percentage = rule->is_percentage,
    };
    for (guint i = 0; i < ratios->len; i++)
        if (g_str_equal(g_array_index(ratios, EventRatio, i).name, ratio.name))
            return;
    g_array_append_val(ratios, ratio);
}

GArray *event_ratios(const Profile *profile)
{
    GArray *ratios = g_array_new(FALSE, FALSE, sizeof(EventRatio));
    if (profile->events->len < 2)
        return ratios;
    for (const Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        g_autoptr(GArray) numerators = events_matching(profile, rule->numerator);
        g_autoptr(GArray) denominators = events_matching(profile, rule->denominator);
        for (guint i = 0; i < numerators->len; i++) {
            const ScopedEvent *above = &g_array_index(numerators, ScopedEvent, i);
            for (guint j = 0; j < denominators->len; j++) {
                const ScopedEvent *below = &g_array_index(denominators, ScopedEvent, j);
                if (g_str_equal(above->scope, below->scope))
                    add_ratio(ratios, rule, above, below);
            }
        }
    }
    return ratios;
}
