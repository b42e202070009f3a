/* Putting a Function together: what decoding and parsing share. */
#pragma once

#include "code/code.h"

/* Texts, which last as long as anything refers to the pool. */
struct TextPool {
    GStringChunk *chunk;
};

TextPool *text_pool_new(void);
void text_pool_release(TextPool *pool);

/* That of an instruction which is decoded already. It has a copy of it. */
Outline outline_of(const Instruction *instruction, uint32_t index);

/* Takes the draft's outlines, and builds the flow graph. `source` is NULL for a listing. */
Function *function_new(Function draft, const CodeSource *source);

/* `table_entries` are the Exits that jump_tables_read() gave, if any. */
FlowGraph *flow_graph_new(const Function *function, const GArray *table_entries);
void flow_graph_free(FlowGraph *graph);

/*
 * Appends an Exit to `jumps` for each entry of each table that a blind jump uses, in order of the
 * jumps. Tables that lie among the instructions are marked as data.
 */
void jump_tables_read(Function *function, const CodeSource *source, GArray *jumps);
