/* One function's instructions in two builds, aligned, with their blamed costs side by side. */
#include "compare/comparison.h"

#include "analysis/near.h"
#include "base/error.h"
#include "compare/align.h"

enum { CONTEXT_ROWS = 2 };

/* An instruction is shown unfolded if it has this much of its function's cost. */
#define NOTABLE_SHARE 0.01

typedef struct {
    Image *image;
    const Instruction *instruction;
} Step;

/* A variant's code for the function: all its parts in a row, without padding. */
typedef struct {
    GArray *steps;
    GArray *shapes;         /* StringId */
    GHashTable *by_address; /* the index of a step; padding counts with the step before it */
} Body;

static void body_clear(Body *body)
{
    g_array_unref(body->steps);
    g_array_unref(body->shapes);
    g_hash_table_unref(body->by_address);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Body, body_clear)

typedef struct {
    Comparison *comparison;
    const char *function;
    const char *image;
    Table *table; /* for machines */
} Annotation;

/* The annotation of one variant against the baseline, for one event at one point. */
typedef struct {
    const Annotation *annotation;
    size_t variant;
    const Body *bodies[2];
    const GArray *pairings;
    const Block *block;
    Contrast *contrasts; /* one for each pairing */
} Alignment;

static Body body_of(const Comparison *comparison, const GArray *parts, bool with_names)
{
    Body body = {g_array_new(FALSE, FALSE, sizeof(Step)),
                 g_array_new(FALSE, FALSE, sizeof(StringId)),
                 g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (size_t i = 0; parts && i < (with_names ? parts->len : 1); i++) {
        const FunctionPart *part = &g_array_index(parts, FunctionPart, i);
        const Function *function = image_function(part->image, part->symbol);
        for (uint32_t at = 0; function && at < function->count; at++) {
            const Instruction *instruction = &function->instructions[at];
            if (!is_padding(instruction) || at == 0) {
                g_autofree char *text = matched_shape(comparison, part, instruction, with_names);
                StringId shape = string_pool_id(comparison->strings, text);
                g_array_append_val(body.shapes, shape);
                g_array_append_vals(body.steps, &(Step){part->image, instruction}, 1);
            }
            g_hash_table_insert(body.by_address, (uint64_t *)&instruction->address,
                                GUINT_TO_POINTER(body.steps->len));
        }
    }
    return body;
}

static int32_t step_index(const Alignment *alignment, size_t row, size_t side)
{
    const Pairing *pairing = &g_array_index(alignment->pairings, Pairing, row);
    return side ? pairing->right : pairing->left;
}

static const Step *step_of(const Alignment *alignment, size_t row, size_t side)
{
    int32_t index = step_index(alignment, row, side);
    return index == UNPAIRED ? NULL : &g_array_index(alignment->bodies[side]->steps, Step, index);
}

/* Each step's cost in one run, after an entry of zero for the steps that only the other has. */
static void observe_run(const Alignment *alignment, const Body *body, const Run *run,
                        Observation *observations, size_t stride)
{
    const Comparison *comparison = alignment->annotation->comparison;
    const Digest *digest = digest_of(comparison, run);
    EventTotal event = *digest_event(digest, alignment->block->event);
    event.cutoff = 0;
    g_autofree Tally *sums = g_new0(Tally, body->steps->len + 1);
    for (size_t i = 0; i < digest->instructions->len; i++) {
        const Tally *tally = &g_array_index(digest->instructions, Tally, i);
        size_t step = GPOINTER_TO_UINT(g_hash_table_lookup(body->by_address, &tally->address));
        if (step && digest_event_at(digest, tally->event)->matched == event.matched &&
            matched_image(comparison, run->variant->index, tally->image) ==
                alignment->annotation->image) {
            sums[step].samples += tally->samples;
            sums[step].period += tally->period;
        }
    }
    for (size_t step = 0; step <= body->steps->len; step++)
        observations[step * stride] =
            observe(comparison, run, &event, sums[step].samples, sums[step].period);
}

static void fill_side(const Alignment *alignment, size_t side)
{
    const Comparison *comparison = alignment->annotation->comparison;
    const Body *body = alignment->bodies[side];
    const GPtrArray *runs = experiment_runs(comparison->experiment, alignment->block->point->index,
                                            side ? alignment->variant : 0);
    g_autofree Observation *observations =
        g_new(Observation, (body->steps->len + 1) * (runs->len + 1));
    size_t count = 0;
    for (size_t i = 0; i < runs->len; i++)
        if (digest_event(digest_of(comparison, run_at(runs, i)), alignment->block->event))
            observe_run(alignment, body, run_at(runs, i), observations + count++, runs->len);
    for (size_t row = 0; row < alignment->pairings->len; row++) {
        Contrast *contrast = &alignment->contrasts[row];
        Side found =
            side_of(observations + (size_t)(step_index(alignment, row, side) + 1) * runs->len,
                    count, comparison->side_memory);
        *(side ? &contrast->other : &contrast->base) = found;
        contrast->weight += count ? found.centre * count : 0;
    }
}

static void judge(const Alignment *alignment)
{
    fill_side(alignment, 0);
    fill_side(alignment, 1);
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    for (size_t row = 0; row < alignment->pairings->len; row++)
        g_ptr_array_add(family, &alignment->contrasts[row]);
    contrasts_estimate(family);
    contrasts_decide(family);
}

static void set_instruction(const Alignment *alignment, Table *table, const char *column,
                            const Step *step)
{
    g_autofree char *text = image_format_instruction(
        step->image, step->instruction, alignment->annotation->comparison->query.syntax);
    table_set_text(table, column, text);
}

static void tabulate_row(const Alignment *alignment, size_t row)
{
    const Annotation *annotation = alignment->annotation;
    Table *table = annotation->table;
    const Step *base = step_of(alignment, row, 0), *other = step_of(alignment, row, 1);
    table_add_row(table);
    table_set_text(table, "event", alignment->block->event);
    set_point_cells(table, alignment->block->point);
    table_set_text(table, "symbol", annotation->function);
    if (base) {
        table_set_whole(table, "base_address", base->instruction->address);
        set_instruction(alignment, table, "base_instruction", base);
    }
    if (other) {
        table_set_whole(table, "address", other->instruction->address);
        set_instruction(alignment, table, "instruction", other);
    }
    table_set_text(table, "match", !base ? "added" : !other ? "removed" : "same");
    set_contrast_cells(table, variant_name(annotation->comparison, alignment->variant),
                       &alignment->contrasts[row]);
    table_set_text(table, "unit", alignment->block->unit);
}

static void show_row(const Alignment *alignment, Table *table, size_t row)
{
    const Comparison *comparison = alignment->annotation->comparison;
    const Contrast *contrast = &alignment->contrasts[row];
    const Step *base = step_of(alignment, row, 0), *other = step_of(alignment, row, 1);
    table_add_row(table)->tone =
        contrast->weight > 0 ? contrast_tone(contrast, ROW_COST) : TONE_FAINT;
    if (contrast->base.centre > 0)
        table_set_text(table, "base",
                       figure_text(comparison, contrast->base.centre, alignment->block->unit));
    if (contrast->other.centre > 0)
        table_set_text(table, "value",
                       figure_text(comparison, contrast->other.centre, alignment->block->unit));
    if (contrast->verdict != VERDICT_UNRESOLVED)
        table_set_printf(table, "change", "%s %s",
                         verdict_is_confirmed(contrast->verdict) ? "*" : "?",
                         change_text(comparison, contrast));
    table_set_text(table, "match", !base ? "+" : !other ? "-" : NULL);
    const Step *shown = other ? other : base;
    g_assert(shown);
    table_set_whole(table, "address", shown->instruction->address);
    set_instruction(alignment, table, "instruction", shown);
}

/* Which rows to unfold: those that cost or differ, with their neighbours. */
static bool *rows_to_show(const Alignment *alignment, double total)
{
    size_t count = alignment->pairings->len;
    bool *is_shown = g_new0(bool, count + CONTEXT_ROWS + 1);
    for (size_t row = 0; row < count; row++) {
        const Contrast *contrast = &alignment->contrasts[row];
        double cost = fmax(contrast->base.centre, contrast->other.centre);
        bool differs = !step_of(alignment, row, 0) || !step_of(alignment, row, 1);
        if (alignment->annotation->comparison->view->full || differs || contrast->verdict ||
            (cost > 0 && cost >= NOTABLE_SHARE * total))
            for (size_t near = row - MIN(row, CONTEXT_ROWS); near <= row + CONTEXT_ROWS; near++)
                is_shown[near] = true;
    }
    is_shown[count] = true;
    return is_shown;
}

static void show_rows(const Alignment *alignment, Table *table, double total)
{
    g_autofree bool *is_shown = rows_to_show(alignment, total);
    for (size_t row = 0; row < alignment->pairings->len;) {
        size_t folded = 0;
        while (!is_shown[row + folded])
            folded++;
        if (folded > 1)
            table_add_remark(table, "... %zu cold instructions, alike in both", folded)->tone =
                TONE_FAINT;
        else
            show_row(alignment, table, row);
        row += MAX(folded, 1);
    }
}

static void show_alignment(const Alignment *alignment)
{
    const Comparison *comparison = alignment->annotation->comparison;
    const char *base = variant_name(comparison, 0),
               *other = variant_name(comparison, alignment->variant);
    const Column columns[] = {
        {"base", base, COLUMN_REAL},         {"value", other, COLUMN_REAL},
        {"change", .type = COLUMN_CHANGE},   {"match", ""},
        {"address", .type = COLUMN_ADDRESS}, {"instruction"},
    };
    Table *table = result_add_table(comparison->result, "alignment", FOR_PEOPLE);
    table->layout = LAYOUT_LISTING;
    table_set_title(table, "%s: %s, blamed", alignment->annotation->function,
                    block_title(comparison, alignment->block));
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    double totals[2] = {0};
    size_t removed = 0, added = 0;
    for (size_t row = 0; row < alignment->pairings->len; row++) {
        totals[0] += fmax(alignment->contrasts[row].base.centre, 0);
        totals[1] += fmax(alignment->contrasts[row].other.centre, 0);
        added += !step_of(alignment, row, 0);
        removed += !step_of(alignment, row, 1);
    }
    show_rows(alignment, table, fmax(totals[0], totals[1]));
    table_add_row(table);
    table_set_text(table, "base", figure_text(comparison, totals[0], alignment->block->unit));
    table_set_text(table, "value", figure_text(comparison, totals[1], alignment->block->unit));
    table_set_text(table, "instruction", "in all");
    if (added || removed)
        table_add_note(table, "-: only in %s (%zu). +: only in %s (%zu).", base, removed, other,
                       added);
    else
        table_add_note(table, "The code is the same, but for addresses and registers.");
}

static void annotate_variant(const Annotation *annotation, const Body *base, const Body *other,
                             size_t variant)
{
    const Comparison *comparison = annotation->comparison;
    g_autoptr(GArray) pairings = align((uint32_t *)base->shapes->data, base->shapes->len,
                                       (uint32_t *)other->shapes->data, other->shapes->len);
    for (size_t i = 0; i < comparison->blocks->len; i++) {
        const Block *block = comparison->blocks->pdata[i];
        if (!block->event)
            continue;
        g_autofree Contrast *contrasts = g_new0(Contrast, pairings->len);
        Alignment alignment = {annotation, variant, {base, other}, pairings, block, contrasts};
        judge(&alignment);
        for (size_t row = 0; row < pairings->len; row++)
            tabulate_row(&alignment, row);
        if (comparison->view->wants & WANT_PEOPLE)
            show_alignment(&alignment);
    }
}

/* Finds the image that the function's samples are in. */
static bool find_image(Annotation *annotation, GError **error)
{
    const GPtrArray *blocks = annotation->comparison->blocks;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        for (size_t at = 0; block->event && at < block->rows->len; at++) {
            const Row *row = block->rows->pdata[at];
            annotation->image = row->image;
            if (row->values[0] == annotation->function)
                return true;
            g_ptr_array_add(names, (char *)row->values[0]);
        }
    }
    for (size_t i = 0; i < names->len; i++) {
        if (naming_plain_function(annotation->comparison->naming, names->pdata[i]) !=
            annotation->function)
            continue;
        warn(annotation->comparison, "--annotate: several functions are named %s; this is %s",
             annotation->function, (char *)names->pdata[i]);
        annotation->function = names->pdata[i];
        return find_image(annotation, error);
    }
    g_autofree char *near = near_names(annotation->function, names);
    return failure(error, "--annotate: no function named %s has samples%s%s", annotation->function,
                   *near ? "; there are " : "", near);
}

static bool check_bodies(const Annotation *annotation, const Body *base, const Body *other,
                         size_t variant, GError **error)
{
    if (base->steps->len && other->steps->len)
        return true;
    if (!base->steps->len && !other->steps->len)
        return failure(error,
                       "--annotate: the code of %s is not at hand; it takes recordings and "
                       "their binaries (--binary, --symfs), or packs",
                       annotation->function);
    return failure(error,
                   "--annotate: %s has no code for %s; if it has another name there, give "
                   "--alias OLD=NEW",
                   variant_name(annotation->comparison, base->steps->len ? variant : 0),
                   annotation->function);
}

static Table *add_table(const Comparison *comparison)
{
    static const Column columns[] = {
        {"symbol"},           {"base_address", .type = COLUMN_ADDRESS},
        {"base_instruction"}, {"address", .type = COLUMN_ADDRESS},
        {"instruction"},      {"match"},
    };
    Table *table = result_add_table(comparison->result, "instructions", FOR_MACHINES);
    table_add_column(table, (Column){"event"});
    add_point_columns(comparison, table);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    add_contrast_columns(table);
    table_add_column(table, (Column){"unit"});
    return table;
}

bool annotate_variants(Comparison *comparison, GError **error)
{
    Annotation annotation = {comparison,
                             naming_function(comparison->naming, comparison->options->annotate)};
    if (!find_image(&annotation, error))
        return false;
    annotation.table = add_table(comparison);
    const GArray *before = build_parts(comparison, 0, annotation.image, annotation.function);
    for (size_t variant = 1; variant < variant_count(comparison); variant++) {
        const GArray *after =
            build_parts(comparison, variant, annotation.image, annotation.function);
        g_auto(Body) base = body_of(comparison, before, are_named_alike(before, after));
        g_auto(Body) other = body_of(comparison, after, are_named_alike(before, after));
        if (!check_bodies(&annotation, &base, &other, variant, error))
            return false;
        annotate_variant(&annotation, &base, &other, variant);
    }
    return true;
}
