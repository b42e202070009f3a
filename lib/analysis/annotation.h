/* One function's code with its costs: what every view of annotated code is made from. */
#pragma once

#include "analysis/costs.h"

typedef struct {
    const Instruction *instruction;
    const char *text;       /* with the names of all that it refers to */
    const char *brief_text; /* in single spaces, and without the function's own name at a jump */
    SourceLine line;
    const Field *field; /* or NULL */
    const InstructionCost *cost;
    /* Shares of the function, each out of what it has of that kind; NaN if it has none. */
    double raw_percent;
    double blamed_percent;
} Annotated;

typedef struct {
    Analysis *analysis;
    const Query *query;
    const FunctionCost *cost;
    const Event *event;
    const char *image;
    double percent; /* of its event */
    Annotated *code;
    uint32_t count;
    GStringChunk *texts;
} Annotation;

/* It lasts no longer than its arguments. */
Annotation *annotation_new(Analysis *analysis, const Query *query, const Costs *costs,
                           const FunctionCost *cost);
void annotation_free(Annotation *annotation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_free)

static inline const Annotated *annotation_at(const Annotation *annotation,
                                             const Instruction *instruction)
{
    return &annotation->code[instruction->index];
}

/* Whether the instruction's blame is for waiting on it, and not just for following it. */
static inline bool annotated_is_stall(const Annotated *annotated)
{
    return annotated->cost->suspect && annotated->cost->suspect->kind != KIND_OTHER;
}

/* As image_source_at(), unless the query leaves source out. Files are read only when it is asked.
 */
const char *annotation_source(const Annotation *annotation, const Annotated *annotated);

/* The last line of that, in single spaces; empty if unknown. */
const char *annotation_source_line(const Annotation *annotation, const Annotated *annotated);

/* "nbtsearch.c:690", or empty. */
const char *annotation_line_label(const Annotation *annotation, SourceLine line);

typedef struct {
    const Annotated *last; /* of its instructions that have a cost */
    double raw_percent;
    double blamed_percent;
} LineCost;

/* A LineCost for each source line that has a cost, by the larger of its shares. */
GArray *annotation_lines(const Annotation *annotation);
