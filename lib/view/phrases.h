/* How the views put stalls, shares and states into a few words. */
#pragma once

#include "analysis/portion.h"
#include "analysis/shares.h"
#include "analysis/thread_time.h"

/* "load", or "load?" where the blame is uncertain. */
const char *suspect_kind_label(Analysis *analysis, const Suspect *suspect);

/* The same after its cause, if that is known: "spread load". */
const char *suspect_label(Analysis *analysis, const Suspect *suspect);

/* The member, or failing that the variable or element. May be NULL. */
static inline const char *field_label(const Field *field)
{
    return field ? field->name ?: field->expression : NULL;
}

/* The line of a blamed portion that its program's author would know. */
const char *portion_own_line(Analysis *analysis, const Portion *portion);

/* A blamed portion's instruction, and what it waits on: its field, or else that instruction. */
const char *portion_instruction(Analysis *analysis, const Query *query, const Portion *portion);
const char *portion_subject(Analysis *analysis, const Query *query, const Portion *portion);

/* The largest, as "BufferAlloc 67%, GetSnapshotData 22%"; NULL if none has a name. To be freed. */
char *shares_text(const Shares *shares);

/* The same in brief: one that has nearly all goes without its percentage, and alone. */
char *shares_gist(const Shares *shares);

/* The same without percentages, and with as many as `most`: "left, right". */
char *shares_names(const Shares *shares, unsigned most);

/* What the tables of a kind of event are called: "running", "asleep" or "holding". */
const char *event_kind_label(EventKind kind);

/* Beside a strip of time: "on locks". */
const char *thread_state_label(ThreadState state);
