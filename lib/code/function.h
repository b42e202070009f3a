/* Putting a Function together: what decoding and parsing share. */
#pragma once

#include "code/decode.h"

/* An empty one, with room for so many outlines. */
Function *function_new(Machine machine, size_t room, TextPool *texts);

/* Gives an outline a copy of its decoded instruction, and returns that. */
const Instruction *function_keep(const Function *function, uint32_t index,
                                 const Instruction *instruction);

/* Adds an instruction that is decoded already. There must be room. */
void function_append(Function *function, const Instruction *instruction);

/* Builds the flow graph. `source` is NULL for a listing. */
void function_finish(Function *function, const CodeSource *source);

/* `table_entries` are the Exits that jump_tables_read() gave, if any. */
FlowGraph *flow_graph_new(Function *function, const GArray *table_entries);
void flow_graph_free(FlowGraph *graph);

/*
 * Appends an Exit to `jumps` for each entry of each table that a blind jump uses, in order of the
 * jumps. Tables that lie among the instructions are marked as data.
 */
void jump_tables_read(Function *function, const CodeSource *source, GArray *jumps);
