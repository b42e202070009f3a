/* How the results of a comparison are worded. The texts last as long as `strings`. */
#pragma once

#include "compare/code.h"
#include "table/table.h"

/* "ns/txn" */
const char *unit_text(StringPool *strings, Unit unit);
const char *figure_text(StringPool *strings, double figure, Unit unit);
const char *ratio_text(StringPool *strings, double ratio);
const char *change_text(StringPool *strings, const Contrast *contrast);
const char *interval_text(StringPool *strings, const Contrast *contrast);
const char *block_title(const Experiment *experiment, const Block *block);
const char *code_change_name(CodeChange change);
Tone contrast_tone(const Contrast *contrast, RowKind kind);

/* Puts a step's address and instruction in the columns of those names, if it has an instruction. */
void set_step(Table *table, const char *address, const char *instruction, const Step *step,
              Syntax syntax);
