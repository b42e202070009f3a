#include "analysis/analysis.h"

#include "analysis/extras/extras.h"
#include "analysis/keys.h"
#include "analysis/views.h"
#include "base/error.h"
#include "base/text.h"
#include "locks/oracle.h"
#include "runs/beside.h"

typedef struct {
    uint64_t kind;
    uint64_t thing;
    uint64_t detail;
    const char *text;
} Label;

/* A run's output counts as an input even where it is not read, and so is never overwritten. */
static void find_outputs(Analysis *analysis, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = run_output_path(paths[i]);
        if (path)
            file_set_add_path(analysis->inputs, path);
        if (count == 1)
            analysis->output_path = g_steal_pointer(&path);
    }
}

Analysis *analysis_open(const char *const *paths, size_t count, const ReadRequest *request,
                        GError **error)
{
    ReadRequest with_oracle = *request;
    with_oracle.oracle = &lock_oracle;
    Profile *profile = read_profiles(paths, count, &with_oracle, error);
    if (!profile)
        return NULL;
    profile_seal(profile);
    Analysis *analysis = g_new(Analysis, 1);
    *analysis = (Analysis){profile, request->store, diagnostics_new(), string_pool_new(),
                           .inputs = request->inputs};
    analysis->jobs = request->options.jobs;
    find_outputs(analysis, paths, count);
    diagnostics_append(analysis->diagnostics, profile->diagnostics);
    if (profile->lost.accesses)
        diagnose(analysis->diagnostics, SEVERITY_WARNING,
                 "%s: has too many distinct data addresses, so %s sample%s lost theirs; read less "
                 "of it, with --time",
                 profile->origin.name, text_grouped(profile->lost.accesses).text,
                 text_plural(profile->lost.accesses));
    interner_init(&analysis->labels, offsetof(Label, text), sizeof(Label));
    analysis->line_claims = line_claims_new();
    image_store_lock(request->store);
    analysis->images = images_new(request->store, profile, analysis->diagnostics);
    analysis->callers = callers_new(profile, analysis->images);
    analysis->blame = blame_new(profile, analysis->images, analysis->callers);
    image_store_unlock(request->store);
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    locks_free(analysis->locks);
    blame_free(analysis->blame);
    callers_free(analysis->callers);
    images_free(analysis->images);
    g_hash_table_unref(analysis->line_claims);
    interner_clear(&analysis->labels);
    string_pool_free(analysis->strings);
    diagnostics_free(analysis->diagnostics);
    profile_free(analysis->profile);
    g_free(analysis->output_path);
    g_free(analysis);
}

const char **analysis_label(Analysis *analysis, const void *kind, const void *thing,
                            uint64_t detail)
{
    Label key = {(uintptr_t)kind, (uintptr_t)thing, detail};
    return &((Label *)interner_get(&analysis->labels, &key, offsetof(Label, text)))->text;
}

bool analysis_find_locks(Analysis *analysis, const Query *query, GError **error)
{
    const LockFiles *files = &query->lock_files;
    if (analysis->locks && locks_were_made_from(analysis->locks, files))
        return true;
    for (char **path = files->catalogues; path && *path; path++)
        file_set_add_path(analysis->inputs, *path);
    for (char **path = files->names; path && *path; path++)
        file_set_add_path(analysis->inputs, *path);
    locks_free(analysis->locks);
    analysis->locks = locks_new(analysis->profile, analysis->images, analysis->callers,
                                analysis->blame, analysis->strings, files, error);
    return analysis->locks;
}

static const char *warning_about(const Analysis *analysis, const Module *module)
{
    for (size_t i = diagnostics_count(analysis->profile->diagnostics);
         i < diagnostics_count(analysis->diagnostics); i++) {
        const Diagnostic *line = diagnostics_at(analysis->diagnostics, i);
        if (line->severity == SEVERITY_WARNING && *module->name && strstr(line->text, module->name))
            return line->text;
    }
    return NULL;
}

const char *analysis_missing_binary(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    g_autofree uint64_t *periods = g_new0(uint64_t, profile->modules->len);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        periods[profile_location(profile, count->key.location)->module] += count->amount.period;
    }
    ModuleId most = 0;
    periods[most] = 0;
    for (ModuleId id = 1; id < profile->modules->len; id++)
        if (periods[id] > periods[most] && profile_module(profile, id)->kind != MODULE_KERNEL &&
            image_status(images_get(analysis->images, id)) < IMAGE_ASSUMED)
            most = id;
    return most ? warning_about(analysis, profile_module(profile, most)) : NULL;
}

static bool add_view(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    if (query_needs(query) & ~analysis->profile->kept)
        return misuse(error,
                      "%s was opened without a key or filter that this query needs; open it "
                      "with the query's options",
                      analysis->profile->origin.name);
    if (extras_replace_view(query))
        return true;
    if (query->view != VIEW_TABLE && query->keys)
        return misuse(error, "--by does not go with --callers, --callees or annotate");
    if (query->view == VIEW_ANNOTATE)
        return (query->type ? layout_add : annotate_add)(result, analysis, query, error);
    if (query->view != VIEW_TABLE)
        return tree_add(result, analysis, query, error);
    return (query->keys ? report_add : overview_add)(result, analysis, query, error);
}

static bool asks_about_stacks(const Query *query)
{
    return query_has_key(query, &key_stack) || query_has_key(query, &key_caller) ||
           query->view == VIEW_CALLERS || query->view == VIEW_CALLEES || query->filters.callers;
}

Result *analysis_answer(Analysis *analysis, const Query *query, GError **error)
{
    g_autoptr(Result) result = result_new(query->view == VIEW_ANNOTATE ? "annotate" : "report");
    if (!add_view(result, analysis, query, error) || !extras_add(result, analysis, query, error))
        return NULL;
    summary_add(result, analysis, query);
    for (char **name = query->keys; name && *name; name++)
        if (key_find(*name, NULL)->comment)
            key_find(*name, NULL)->comment(result, analysis, query);
    if (asks_about_stacks(query) ||
        (query_is_overview(query) && analysis->profile->origin.has_stacks))
        stack_quality_add(result, analysis, asks_about_stacks(query));
    diagnostics_append(result->diagnostics, analysis->diagnostics);
    return g_steal_pointer(&result);
}
