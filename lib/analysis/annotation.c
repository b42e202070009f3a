#include "analysis/annotation.h"

#include "analysis/keys/line_labels.h"
#include "base/text.h"

/* Listings, packs and our own texts all name a target as objdump does: "jne 4f <name+0x1f>". */
static const char *brief_text(Annotation *annotation, const Instruction *instruction,
                              const char *text)
{
    const Symbol *own = annotation->cost->symbol;
    bool stays = instruction->flow != FLOW_CALL && instruction->target - own->address < own->size;
    const char *name = stays ? strstr(text, " <") : NULL;
    return text_squeeze(
        g_string_chunk_insert_len(annotation->texts, text, name ? name - text : -1));
}

static Annotated annotate(Annotation *annotation, uint32_t index)
{
    const FunctionCost *function = annotation->cost;
    const Instruction *instruction = function_instruction(function->function, index);
    const InstructionCost *cost = &function->costs[index];
    g_autofree char *text =
        image_format_instruction(function->image, instruction, annotation->query->syntax);
    return (Annotated){
        .instruction = instruction,
        .text = g_string_chunk_insert(annotation->texts, text),
        .brief_text = brief_text(annotation, instruction, text),
        .line = image_line_at(function->image, instruction->address),
        .field = image_field_at(function->image, function->symbol, instruction),
        .cost = cost,
        .raw_percent = raw_percent(function, (double)cost->raw.period),
        .blamed_percent = blamed_percent(function, sum_value(cost->blamed_period)),
    };
}

Annotation *annotation_new(Analysis *analysis, const Query *query, const Costs *costs,
                           const FunctionCost *cost)
{
    Annotation *annotation = g_new(Annotation, 1);
    *annotation = (Annotation){
        analysis,
        query,
        cost,
        .event = profile_event(analysis->profile, cost->event),
        .image = profile_module(analysis->profile, cost->module)->name,
        .percent = percent_of((double)(cost->raw.period + cost->unplaced),
                              (double)costs->totals[cost->event].period),
        .code = g_new(Annotated, cost->function->count),
        .count = cost->function->count,
        .texts = g_string_chunk_new(4096),
    };
    for (uint32_t i = 0; i < annotation->count; i++)
        annotation->code[i] = annotate(annotation, i);
    return annotation;
}

void annotation_free(Annotation *annotation)
{
    g_string_chunk_free(annotation->texts);
    g_free(annotation->code);
    g_free(annotation);
}

const char *annotation_source(const Annotation *annotation, const Annotated *annotated)
{
    if (annotation->query->no_source)
        return NULL;
    return image_source_at(annotation->cost->image, annotated->instruction->address);
}

const char *annotation_source_line(const Annotation *annotation, const Annotated *annotated)
{
    const char *source = annotation_source(annotation, annotated) ?: "";
    return text_squeeze(g_string_chunk_insert(annotation->texts, strrchr(source, '\n') ?: source));
}

const char *annotation_line_label(const Annotation *annotation, SourceLine line)
{
    return line_label(annotation->analysis, annotation->cost->image, line);
}

static int compare_lines(const void *left, const void *right)
{
    const LineCost *a = left, *b = right;
    double here = MAX(a->blamed_percent, a->raw_percent),
           there = MAX(b->blamed_percent, b->raw_percent);
    return (here < there) - (here > there);
}

GArray *annotation_lines(const Annotation *annotation)
{
    GArray *lines = g_array_new(FALSE, TRUE, sizeof(LineCost));
    g_auto(Interner) ids;
    interner_init(&ids, sizeof(uint64_t), sizeof(uint64_t));
    for (const Annotated *at = annotation->code; at < annotation->code + annotation->count; at++) {
        if (!at->line.file || !(at->cost->suspect || at->cost->raw.period))
            continue;
        uint32_t key[] = {string_pool_id(annotation->analysis->strings, at->line.file),
                          at->line.line};
        uint32_t id = interner_add(&ids, key, sizeof key);
        LineCost *line = &g_array_index(g_array_set_size(lines, ids.count), LineCost, id);
        *line = (LineCost){at, line->raw_percent + at->raw_percent,
                           line->blamed_percent + at->blamed_percent};
    }
    g_array_sort(lines, compare_lines);
    return lines;
}
