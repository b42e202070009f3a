/* The views of annotate, and their parts. */
#pragma once

#include "analysis/stalls.h"
#include "view/view.h"

bool annotate_add(Result *result, Analysis *analysis, const View *view, GError **error);
bool layout_add(Result *result, Analysis *analysis, const View *view, GError **error);

/* The code of the hottest functions, as the HTML page draws it. */
bool page_add_code(Result *result, Analysis *analysis, const View *view, GError **error);

/* The table for machines, with a row for each instruction and for each address without code. */
Table *instructions_start(Result *result);
void instructions_add(Table *table, const Annotation *annotation);
void instructions_add_strays(Table *table, Analysis *analysis, const Costs *costs);

/* Those addresses for people. */
void strays_add(Result *result, Analysis *analysis, const Costs *costs);

/* A function for people: its stalls explained, its hottest lines, then its source and code. */
void stalls_add(Result *result, const Annotation *annotation);
void listing_add(Result *result, const Annotation *annotation, const View *view);

/* The few stalls that are worth explaining. */
GArray *stalls_notable(const Annotation *annotation);

/* One thing that is known of a stall. A line may end between two of its pieces. */
typedef struct {
    const char *label;
    char **pieces;
} StallFact;

GArray *stall_facts(const Annotation *annotation, const Stall *stall);

/* What a stall waits on: its field, or else its instruction. */
const char *stall_subject(const Stall *stall);
