#include "compare/tallies.h"

#include <string.h>

enum { LONGEST_COMM = 15 };

/* An address means nothing in another build, so there all unnamed functions share one row. */
static bool is_pooled(const Builds *builds, const char *name, const char *image)
{
    return is_address_name(name) &&
           g_str_equal(naming_function(builds->inputs->naming, name), name) &&
           (image ? !g_hash_table_contains(builds->fixed_images, image) : builds->differ);
}

/* `image` is NULL if it is unknown, as for a caller. */
static const char *matched_function(const Builds *builds, const char *name, const char *image)
{
    StringPool *strings = builds->inputs->experiment->strings;
    if (!is_pooled(builds, name, image))
        return naming_function(builds->inputs->naming, name);
    return image && *image ? string_pool_printf(strings, "[unnamed in %s]", image)
                           : string_pool_keep(strings, "[unnamed]");
}

/* As the key stack writes it. */
static const char *matched_stack(const Builds *builds, const char *const *frames)
{
    g_autoptr(GString) stack = g_string_new(NULL);
    for (; *frames; frames++) {
        size_t start = stack->len;
        g_string_append(stack, matched_function(builds, *frames, NULL));
        g_strdelimit(stack->str + start, ";", ':');
        g_string_append(stack, frames[1] ? ";" : "");
    }
    return string_pool_keep(builds->inputs->experiment->strings, stack->str);
}

uint32_t row_call(const Builds *builds, const Row *row, CallTree *tree)
{
    uint32_t call = TREE_NONE;
    for (const char *const *frame = row->subject.frames; *frame; frame++) {
        StringId name = string_pool_id(tree->strings, matched_function(builds, *frame, NULL));
        call = call_tree_add(tree, call, &(TreeFrame){.name = name});
    }
    return call;
}

/* The value under which a variant's tally meets those of others. `image` is matched already. */
static const char *matched_value(const Builds *builds, size_t variant, const Key *key,
                                 const char *value, const char *image)
{
    const char *own = program_name(builds, variant), *base = program_name(builds, 0);
    if (key == &key_symbol || key == &key_stall)
        return matched_function(builds, value, image);
    if (key == &key_caller || key == &key_holder)
        return matched_function(builds, value, NULL);
    if (key == &key_image)
        value = matched_image(builds, variant, value);
    else if (key == &key_comm && own && base && strncmp(value, own, LONGEST_COMM) == 0)
        value = string_pool_printf(builds->inputs->experiment->strings, "%.*s", LONGEST_COMM, base);
    return naming_value(builds->inputs->naming, value);
}

typedef struct {
    double samples;
    double period;
    unsigned locks;
} Entry;

/* A row in the making, with an entry for each run. */
typedef struct {
    Subject subject;
    double heaviest;
    Entry entries[];
} Line;

typedef struct {
    const Builds *builds;
    const Scale *scale;
    Block *block;
    GPtrArray *digests; /* of the runs with the event, variant after variant */
    Interner lines;
} Matrix;

static Line *line_of(Matrix *matrix, size_t variant, const Tally *tally, const char *image)
{
    const Builds *builds = matrix->builds;
    const char *values[MOST_KEYS] = {0}, *function = NULL;
    for (size_t i = 0; i < MOST_KEYS && tally->values[i]; i++) {
        const Key *key = matrix->block->key ?: builds->inputs->keys[i];
        const char *stalled = key == &key_stall ? tally->stalled : NULL;
        values[i] = key == &key_stack
                        ? matched_stack(builds, tally->frames)
                        : matched_value(builds, variant, key, stalled ?: tally->values[i], image);
        bool has_offset = stalled && !is_pooled(builds, stalled, image);
        if (!function && (has_offset || (key == &key_symbol && *values[i])))
            function = values[i];
        if (has_offset)
            values[i] = string_pool_printf(builds->inputs->experiment->strings, "%s%s", values[i],
                                           tally->values[i] + strlen(stalled));
    }
    Line *line = interner_get(&matrix->lines, values, sizeof values);
    line->subject.function = function;
    line->subject.frames = tally->frames;
    return line;
}

static const GArray *tallies_by(const Digest *digest, const Key *key)
{
    return !key ? digest->tallies : key == &key_lock ? digest->locks : digest->stacks;
}

static void add_tallies(Matrix *matrix, size_t column)
{
    const Digest *digest = digest_at(matrix->digests, column);
    const GArray *tallies = tallies_by(digest, matrix->block->key);
    size_t variant = digest->run->variant->index;
    for (size_t i = 0; i < tallies->len; i++) {
        const Tally *tally = &g_array_index(tallies, Tally, i);
        if (digest_event_at(digest, tally->event)->matched != matrix->block->event ||
            tally->period <= 0)
            continue;
        const char *image = matched_image(matrix->builds, variant, tally->image);
        Line *line = line_of(matrix, variant, tally, image);
        line->entries[column].samples += tally->samples;
        line->entries[column].period += tally->period;
        line->entries[column].locks = MAX(line->entries[column].locks, tally->locks);
        line->subject.spans_images |= line->heaviest > 0 && image != line->subject.image;
        if (tally->period > line->heaviest) {
            line->heaviest = tally->period;
            line->subject.image = image;
        }
    }
}

/* A row's weight is its mean share in the runs of both sides, whichever side each is on. */
static void add_row(const Matrix *matrix, const Line *line, Observation *observations)
{
    Block *block = matrix->block;
    Row *row = block_add_row(block);
    row->subject = line->subject;
    double base_shares = 0;
    for (size_t variant = 0, column = 0; variant < block->variants; variant++) {
        size_t count = 0;
        double shares = 0;
        unsigned locks = 0;
        for (; column < matrix->digests->len; column++, count++) {
            const Digest *digest = digest_at(matrix->digests, column);
            if (digest->run->variant->index != variant)
                break;
            const EventTotal *event = digest_event(digest, block->event);
            const Entry *entry = &line->entries[column];
            observations[count] =
                observe(matrix->scale, digest, event, entry->samples, entry->period);
            shares += entry->period / event->period;
            locks = MAX(locks, entry->locks);
        }
        Side side = side_of(observations, count, block->memory);
        side.locks = locks;
        row_set_side(block, row, variant, side);
        base_shares = variant ? base_shares : shares;
        Contrast *contrast = &row->contrasts[variant];
        contrast->weight = (base_shares + shares) / MAX(contrast->base.runs + count, 1);
    }
}

Block *block_of_tallies(const Builds *builds, const Scale *scale, const Point *point,
                        const char *event, const Key *key)
{
    const Inputs *inputs = builds->inputs;
    g_autoptr(GPtrArray) digests = g_ptr_array_new();
    for (size_t variant = 0; variant < variant_count(inputs); variant++) {
        const GPtrArray *runs = experiment_runs(inputs->experiment, point->index, variant);
        for (size_t i = 0; i < runs->len; i++) {
            const Digest *digest = digest_of(inputs, run_at(runs, i));
            if (digest_event(digest, event) && tallies_by(digest, key))
                g_ptr_array_add(digests, (Digest *)digest);
        }
    }
    Block *block = block_new(inputs, point, event, event_unit(scale, event));
    block->key = key;
    Matrix matrix = {builds, scale, block, digests};
    interner_init(&matrix.lines, offsetof(Subject, function),
                  sizeof(Line) + digests->len * sizeof(Entry));
    for (size_t column = 0; column < digests->len; column++)
        add_tallies(&matrix, column);
    g_autofree Observation *observations = g_new(Observation, digests->len);
    for (uint32_t i = 0; i < matrix.lines.count; i++)
        add_row(&matrix, interner_item(&matrix.lines, i), observations);
    interner_clear(&matrix.lines);
    return block;
}
