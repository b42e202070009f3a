/*
 * Tables for machines that an output format asks for through Query.wants. A cell that refers to a
 * row of another table holds that row's index.
 *
 * WANT_STACKS:
 *   events     event, unit, samples, period, nanoseconds, uneven: what percentages refer to
 *   frames     symbol, image, kind, outer; with WANT_LINES path, build_id, address, file and line
 *   calls      caller, frame: a tree, in which a call comes after its caller
 *   leaves     event, call, samples, period, and a column for each key; in order of event
 * WANT_CODE:
 *   functions  event, symbol, image, address, percent, samples, omitted
 *   code       function, and what there is to say of one instruction
 *   links      function, sampled, blamed, symbol, percent
 *   stories    function, percent, label, text: the lines that explain its stalls
 *
 * Their notes say what was left out.
 */
#pragma once

#include "analysis/analysis.h"

/* The columns of the first four, which are too long to be read by name. */
enum {
    EVENT_NAME,
    EVENT_UNIT, /* of the period: "count", "nanoseconds", "wait" (nanoseconds too) or "share" */
    EVENT_SAMPLES,
    EVENT_PERIOD,
    EVENT_DURATION, /* of the recording */
    EVENT_UNEVEN,   /* one if samples differ in their periods */
};
enum {
    FRAME_SYMBOL,
    FRAME_IMAGE,
    FRAME_KIND,  /* "program", "kernel" or "library" */
    FRAME_OUTER, /* the frame that this one was inlined into */
    FRAME_PATH,
    FRAME_BUILD_ID,
    FRAME_ADDRESS,
    FRAME_FILE,
    FRAME_LINE,
};
enum { CALL_CALLER, CALL_FRAME };
enum { LEAF_EVENT, LEAF_CALL, LEAF_SAMPLES, LEAF_PERIOD, LEAF_KEYS };

/* Whether the format writes stacks and nothing else. */
static inline bool extras_replace_view(const Query *query)
{
    return (query->wants & WANT_STACKS) && !(query->wants & WANT_PEOPLE);
}

bool extras_add(Result *result, Analysis *analysis, const Query *query, GError **error);

/* Its two parts. */
bool extras_add_stacks(Result *result, Analysis *analysis, const Query *query, GError **error);
bool extras_add_code(Result *result, Analysis *analysis, const Query *query, GError **error);
