#include "analysis/analysis.h"

#include "base/text.h"

typedef struct {
    uint64_t kind;
    uint64_t thing;
    uint64_t detail;
    const char *text;
} Label;

Analysis *analysis_new(const Profile *profile, ImageStore *store, unsigned jobs)
{
    Analysis *analysis = g_new(Analysis, 1);
    *analysis = (Analysis){profile, store, jobs, diagnostics_new(), string_pool_new()};
    diagnostics_append(analysis->diagnostics, profile->diagnostics);
    analysis->images = images_new(store, profile, analysis->diagnostics);
    analysis->callers = callers_new(profile, analysis->images);
    analysis->blame = blame_new(profile, analysis->images, analysis->callers);
    interner_init(&analysis->labels, offsetof(Label, text), sizeof(Label));
    analysis->line_claims = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    locks_free(analysis->locks);
    causes_free(analysis->causes);
    blame_free(analysis->blame);
    callers_free(analysis->callers);
    images_free(analysis->images);
    g_hash_table_unref(analysis->line_claims);
    interner_clear(&analysis->labels);
    string_pool_free(analysis->strings);
    diagnostics_free(analysis->diagnostics);
    g_free(analysis);
}

const char **analysis_label(Analysis *analysis, const void *kind, const void *thing,
                            uint64_t detail)
{
    Label key = {(uintptr_t)kind, (uintptr_t)thing, detail};
    return &((Label *)interner_get(&analysis->labels, &key, offsetof(Label, text)))->text;
}

void analysis_check_addresses(Analysis *analysis, Keep used)
{
    const Profile *profile = analysis->profile;
    uint64_t lost = profile->lost.accesses;
    if (lost && ((used & KEEP_DATA) || ((used & KEEP_ACCESS) && profile->lost.has_lost_locks)))
        analysis_warn(
            analysis,
            "has too many distinct data addresses, so the rarest were dropped and %s sample%s "
            "lost theirs; read less of it, with --time",
            text_grouped(lost).text, text_plural(lost));
}

bool analysis_find_locks(Analysis *analysis, const Query *query, GError **error)
{
    if (!analysis->locks)
        analysis->locks = locks_new(analysis->profile, analysis->images, analysis->callers,
                                    analysis->blame, analysis->strings, &query->lock_files,
                                    image_store_inputs(analysis->store), error);
    return analysis->locks;
}

Cause analysis_cause(Analysis *analysis, const Suspect *suspect)
{
    if (!analysis->causes)
        analysis->causes = causes_new(analysis->profile, analysis->images, analysis->blame);
    return cause_of(analysis->causes, suspect);
}

Suspect analysis_judge(Analysis *analysis, const Suspect *suspect)
{
    Suspect judged = *suspect;
    Cause cause = analysis_cause(analysis, suspect);
    if (suspect->confidence == CONFIDENCE_LOW && suspect->may_be_quick && cause.is_proof) {
        judged.confidence = CONFIDENCE_HIGH;
        judged.doubt = NULL;
    } else if (suspect->confidence == CONFIDENCE_HIGH && cause.should_be_quick) {
        judged.confidence = CONFIDENCE_LOW;
        judged.doubt = "it keeps to a few lines and should hit, so the time may be another's";
    }
    return judged;
}

const char *analysis_missing_binary(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    g_autofree uint64_t *periods = g_new0(uint64_t, profile->modules->len);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        periods[profile_location(profile, count->key.location)->module] +=
            count->key.hold ? 0 : count->amount.period;
    }
    ModuleId most = 0;
    periods[most] = 0;
    for (ModuleId id = 1; id < profile->modules->len; id++)
        if (periods[id] > periods[most] && profile_module(profile, id)->kind != MODULE_KERNEL &&
            image_status(images_get(analysis->images, id)) < IMAGE_ASSUMED)
            most = id;
    return most ? images_problem(analysis->images, most) : NULL;
}
