#include "compare/instructions.h"

#include "analysis/near.h"
#include "base/error.h"
#include "compare/align.h"

typedef struct {
    const Builds *builds;
    const Scale *scale;
    const char *function;
    const char *image;
} Aligner;

/* Each step's cost in one run, after an entry of zero for the steps that only the other has. */
static void observe_run(const Aligner *aligner, const Body *body, const Digest *digest,
                        EventTotal event, Observation *observations, size_t stride)
{
    event.cutoff = 0;
    g_autofree Tally *sums = g_new0(Tally, body->steps->len + 1);
    for (size_t i = 0; i < digest->instructions->len; i++) {
        const Tally *tally = &g_array_index(digest->instructions, Tally, i);
        size_t step = GPOINTER_TO_UINT(g_hash_table_lookup(body->by_address, &tally->address));
        if (step && digest_event_at(digest, tally->event)->matched == event.matched &&
            matched_image(aligner->builds, digest->run->variant->index, tally->image) ==
                aligner->image) {
            sums[step].samples += tally->samples;
            sums[step].period += tally->period;
        }
    }
    for (size_t step = 0; step <= body->steps->len; step++)
        observations[step * stride] =
            observe(aligner->scale, digest, &event, sums[step].samples, sums[step].period);
}

static void fill_side(const Aligner *aligner, Alignment *alignment, const Pairing *pairings,
                      const Body *body, size_t side)
{
    const Inputs *inputs = aligner->builds->inputs;
    const Block *block = alignment->block;
    const GPtrArray *runs =
        experiment_runs(inputs->experiment, block->point->index, side ? alignment->variant : 0);
    g_autofree Observation *observations =
        g_new(Observation, (body->steps->len + 1) * (runs->len + 1));
    size_t count = 0;
    for (size_t i = 0; i < runs->len; i++) {
        const Digest *digest = digest_of(inputs, run_at(runs, i));
        const EventTotal *event = digest_event(digest, block->event);
        if (event)
            observe_run(aligner, body, digest, *event, observations + count++, runs->len);
    }
    for (size_t i = 0; i < alignment->count; i++) {
        AlignedRow *row = &alignment->rows[i];
        int32_t step = side ? pairings[i].right : pairings[i].left;
        if (step == UNPAIRED)
            alignment->unpaired[!side]++;
        else
            *(side ? &row->other : &row->base) = g_array_index(body->steps, Step, step);
        Side found = side_of(observations + (size_t)(step + 1) * runs->len, count, block->memory);
        *(side ? &row->contrast.other : &row->contrast.base) = found;
        row->contrast.weight += count ? found.centre * count : 0;
        alignment->totals[side] += fmax(found.centre, 0);
    }
}

static Alignment *alignment_new(const Aligner *aligner, const Block *block, size_t variant,
                                const Bodies *bodies, const GArray *pairings)
{
    Alignment *alignment = g_malloc0(sizeof(Alignment) + pairings->len * sizeof(AlignedRow));
    *alignment = (Alignment){aligner->function, block, variant, .count = pairings->len};
    for (size_t side = 0; side < 2; side++)
        fill_side(aligner, alignment, (void *)pairings->data, &bodies->sides[side], side);
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    for (size_t i = 0; i < alignment->count; i++)
        g_ptr_array_add(family, &alignment->rows[i].contrast);
    contrasts_estimate(family);
    contrasts_decide(family);
    return alignment;
}

/* The row of a function, or failing that of the first that differs only in qualifiers; or NULL. */
static const Row *find_function(Naming *naming, const char *function, const GPtrArray *blocks,
                                GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const Row *namesake = NULL;
    for (size_t i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        for (size_t at = 0; block->event && at < block->rows->len; at++) {
            const Row *row = row_in(block, at);
            if (row->subject.values[0] == function)
                return row;
            if (!namesake && naming_plain_function(naming, row->subject.values[0]) == function)
                namesake = row;
            g_ptr_array_add(names, (char *)row->subject.values[0]);
        }
    }
    g_autofree char *near = namesake ? NULL : near_names(function, names);
    if (near)
        failure(error, "--annotate: no function named %s has samples%s%s", function,
                *near ? "; there are " : "", near);
    return namesake;
}

static bool align_variant(const Aligner *aligner, size_t variant, const GPtrArray *blocks,
                          GPtrArray *alignments, GError **error)
{
    const Builds *builds = aligner->builds;
    const GArray *before = build_parts(builds, 0, aligner->image, aligner->function);
    const GArray *after = build_parts(builds, variant, aligner->image, aligner->function);
    g_auto(Bodies) bodies = bodies_of(builds->inputs, before, after);
    const GArray *base = bodies.sides[0].shapes, *other = bodies.sides[1].shapes;
    if (!base->len && !other->len)
        return failure(error,
                       "--annotate: the code of %s is not at hand; it takes recordings and "
                       "their binaries (--binary, --symfs), or packs",
                       aligner->function);
    if (!base->len || !other->len)
        return failure(error,
                       "--annotate: %s has no code for %s; if it has another name there, give "
                       "--alias OLD=NEW",
                       variant_name(builds->inputs, base->len ? variant : 0), aligner->function);
    g_autoptr(GArray) pairings =
        align((uint32_t *)base->data, base->len, (uint32_t *)other->data, other->len);
    for (size_t i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        if (block->event)
            g_ptr_array_add(alignments, alignment_new(aligner, block, variant, &bodies, pairings));
    }
    return true;
}

GPtrArray *align_function(const char *name, const Builds *builds, const Scale *scale,
                          const GPtrArray *blocks, const Warnings *warnings, GError **error)
{
    const char *function = naming_function(builds->inputs->naming, name);
    const Row *row = find_function(builds->inputs->naming, function, blocks, error);
    if (!row)
        return NULL;
    if (row->subject.values[0] != function)
        warn(warnings, "--annotate: several functions are named %s; this is %s", function,
             row->subject.values[0]);
    Aligner aligner = {builds, scale, row->subject.values[0], row->subject.image};
    g_autoptr(GPtrArray) alignments = g_ptr_array_new_with_free_func(g_free);
    for (size_t variant = 1; variant < variant_count(builds->inputs); variant++)
        if (!align_variant(&aligner, variant, blocks, alignments, error))
            return NULL;
    return g_steal_pointer(&alignments);
}
