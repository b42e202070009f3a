#include "pack/pack.h"
#include "api/handles.h"
#include "base/error.h"
#include "base/text.h"
#include "runs/beside.h"
#include "write/cells.h"

static GArray *hot_instructions(const Profile *profile, Images *images, Blame *blame)
{
    GArray *hot = g_array_new(FALSE, FALSE, sizeof(HotInstruction));
    g_autoptr(GHashTable) noted = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const SampleKey *sample = &profile_count(profile, i)->key;
        Suspects suspects = blame_sample(blame, sample);
        if (!suspects.count || !g_hash_table_add(noted, (void *)suspects.suspects))
            continue;
        HotInstruction instruction = {profile_location(profile, sample->location)->module,
                                      images_site(images, sample->location)->address};
        g_array_append_val(hot, instruction);
        for (uint32_t s = 0; s < suspects.count; s++) {
            instruction.address = suspects.suspects[s].instruction->address;
            g_array_append_val(hot, instruction);
        }
    }
    return hot;
}

static GPtrArray *function_cells(const Table *report)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t row = 0; row < table_row_count(report); row++) {
        for (int i = 0; i < FUNCTION_COLUMNS; i++) {
            NumberText room;
            int column = table_find_column(report, function_columns[i]);
            g_ptr_array_add(cells, g_strdup(cell_for_machines(report, row, column, &room)));
        }
    }
    return cells;
}

static bool write_pack(Analysis *analysis, ImageStore *store, const hl_options *options,
                       const Table *report, FILE *stream, uint64_t *size, GError **error)
{
    g_autoptr(GArray) hot = hot_instructions(analysis->profile, analysis->images, analysis->blame);
    g_autoptr(GPtrArray) functions = function_cells(report);
    /* Of the text beside a run only the figures are kept, since it may be anything at all. */
    g_auto(RunFigures) figures = profile_figures(
        analysis->profile, analysis->profile->origin.output_path, &options->diff.patterns);
    g_autofree char *run_output = figures_text(&figures);
    PackContents contents = {
        .profile = analysis->profile,
        .store = store,
        .images = analysis->images,
        .diagnostics = analysis->diagnostics,
        .hot = hot,
        .functions = functions,
        .run_output = run_output,
        .with_source = !options->view.query.no_source,
    };
    return pack_write(&contents, stream, size, error);
}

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
    g_autoptr(Result) overview = view_answer(
        analysis, &(View){.query.lock_files = query->lock_files, .wants = WANT_ALL}, error);
    uint64_t size;
    if (!overview ||
        !write_pack(analysis, profile->store, options, result_find_table(overview, "report"),
                    output.stream, &size, error) ||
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
