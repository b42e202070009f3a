/* The rule that picks the suspects for one sampled instruction. docs/blame.md gives its grounds. */
#pragma once

#include "blame/blame.h"
#include "blame/ways.h"

typedef struct {
    WayFinder *finder;
    Image *image;
    Place place; /* where the sample fell */
    Caller caller;
    EventKind event;
    bool is_exact;
    bool has_faulted;
    bool may_have_faulted;
    bool is_inside;        /* it fell after the first byte of the instruction */
    bool fuses_branches;   /* the processor retires a comparison and its branch as one */
    bool tags_at_dispatch; /* it picks an exact sample's instruction as that enters the pipeline */
} Question;

/* Whether the answer depends on `caller`. */
bool rule_needs_caller(const Question *question);

/* Appends at least one Suspect to `suspects`, which starts empty. */
void rule_apply(const Question *question, GArray *suspects);
