/* The parts of hotlock-annotate's view. */
#pragma once

#include "analysis/costs.h"

/* One function for people: its stalls explained, then its source and instructions. */
void annotate_add_for_people(Result *result, Analysis *analysis, const Query *query,
                             const Costs *costs, const FunctionCost *cost);

/* A row for each instruction of the first `limit` functions of each event. */
Table *annotate_add_for_machines(Result *result, Analysis *analysis, const Query *query,
                                 const Costs *costs, size_t limit);

/* Fills an empty table with the few stalls that matter, and what is known of each. */
void annotate_add_stalls(Table *table, Analysis *analysis, const Query *query,
                         const FunctionCost *cost);

/* The function's hottest source lines, if it has any. */
void annotate_add_lines(Result *result, Analysis *analysis, const Query *query,
                        const FunctionCost *cost);

/* An instruction without the function's own name beside its target. To be freed. */
char *annotate_instruction(const Query *query, const FunctionCost *cost,
                           const Instruction *instruction);

/* The line of source at an address, with single spaces; empty if unknown. To be freed. */
char *annotate_source(const Query *query, Image *image, uint64_t address);
