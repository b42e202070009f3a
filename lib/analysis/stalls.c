#include "analysis/stalls.h"

#include "analysis/own_line.h"

/* A listing without line numbers shows its source only above the first instruction from it. */
static const char *source_of(const Annotation *annotation, const Annotated *at)
{
    if (!at->line.line && image_status(annotation->cost->image) == IMAGE_LISTED)
        while (at > annotation->code && !at->instruction->after_gap &&
               !annotation_source(annotation, at))
            at--;
    return annotation_source_line(annotation, at);
}

/* Packs and listings keep source by instruction, so it takes one that is of the line itself. */
static const char *source_of_line(const Annotation *annotation, SourceLine line)
{
    for (const Annotated *at = annotation->code; at < annotation->code + annotation->count; at++)
        if (at->line.line == line.line && g_strcmp0(at->line.file, line.file) == 0)
            return annotation_source_line(annotation, at);
    return "";
}

static InlineFrame outermost_inlined(Image *image, uint64_t address)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(InlineFrame));
    image_plain_inline_frames(image, address, frames);
    return frames->len ? g_array_index(frames, InlineFrame, frames->len - 1) : (InlineFrame){0};
}

static Shares *callers_at(const Annotation *annotation, const Instruction *instruction)
{
    const GArray *portions = annotation->cost->portions;
    Shares *callers = shares_new();
    for (guint i = 0; i < portions->len; i++) {
        const Portion *portion = &g_array_index(portions, Portion, i);
        if (portion->suspect->instruction != instruction)
            continue;
        Frames stack = portion_stack(annotation->analysis, portion, 2, false);
        shares_add(callers, frames_caller(stack, annotation->analysis->profile),
                   portion_period(portion));
    }
    return callers;
}

static int compare_stalls(const void *left, const void *right)
{
    double a = ((const Stall *)left)->at->blamed_percent,
           b = ((const Stall *)right)->at->blamed_percent;
    return (a < b) - (a > b);
}

static void stall_clear(void *stall)
{
    shares_free(((Stall *)stall)->callers);
}

GArray *stalls_find(const Annotation *annotation, double least_percent, size_t most)
{
    GArray *stalls = g_array_new(FALSE, FALSE, sizeof(Stall));
    for (const Annotated *at = annotation->code; at < annotation->code + annotation->count; at++)
        if (annotated_is_stall(at) && at->blamed_percent >= least_percent)
            g_array_append_vals(stalls, &(Stall){at}, 1);
    g_array_sort(stalls, compare_stalls);
    g_array_set_size(stalls, MIN(stalls->len, most));
    for (guint i = 0; i < stalls->len; i++) {
        Stall *stall = &g_array_index(stalls, Stall, i);
        const Instruction *instruction = stall->at->instruction;
        InlineFrame library = library_call_at(annotation->cost->image, instruction->address);
        stall->library_function = library.name;
        stall->line = library.name ? library.call : stall->at->line;
        stall->source = library.name ? source_of_line(annotation, library.call)
                                     : source_of(annotation, stall->at);
        stall->inlined = outermost_inlined(annotation->cost->image, instruction->address);
        stall->chain = chain_find(annotation->cost->function, instruction);
        stall->callers = callers_at(annotation, instruction);
    }
    g_array_set_clear_func(stalls, stall_clear);
    return stalls;
}
