#include "write/pack/pack.h"
#include "api/handles.h"
#include "base/error.h"
#include "base/text.h"

static Result *pack(hl_profile *profile, const hl_options *options, const char *path,
                    GError **error)
{
    g_autoptr(Analysis) analysis =
        analysis_new(profile->profile, profile->store, options->read.jobs);
    const Query *query = &options->view.query;
    g_auto(OutputFile) output = {0};
    if (!profile_suits(profile, options, KEEP_ALL, error) ||
        !output_file_open(&output, path, image_store_inputs(profile->store), error))
        return NULL;
    analysis_check_addresses(analysis, KEEP_ALL);
    /* The overview has to look at all the code that any other view will, and a pack keeps that. */
    g_autoptr(Result) overview =
        view_answer(analysis, &(View){.query.lock_files = query->lock_files}, error);
    g_auto(PackRows) rows;
    pack_rows_init(&rows);
    uint64_t size;
    if (!overview ||
        !pack_gather(analysis, !query->no_source, &options->diff.patterns, &rows, error) ||
        !image_store_check_files(profile->store, error) ||
        !pack_write(&rows, result_find_table(overview, "report"), output.stream, &size, error) ||
        !output_file_commit(&output, error))
        return NULL;

    Result *result = result_new("pack");
    result_summarise(result, "%s", (const char *)overview->summary->pdata[0]);
    result_summarise(result, "%s: %s bytes, %s", path, text_grouped(size).text,
                     query->no_source ? "with no source" : "with the source around sampled lines");
    diagnostics_append(result->diagnostics, analysis->diagnostics);
    return result;
}

hl_result *hl_pack(hl_profile *profile, const hl_options *options, const char *path,
                   hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    Result *result = pack(profile, options, path, &failure);
    if (result)
        return result_export(result, image_store_inputs(profile->store), options->verbose);
    error_export(failure, error);
    return NULL;
}
