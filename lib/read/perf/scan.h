/* The first pass: everything but the samples, and where the second pass may be divided. */
#pragma once

#include "read/perf/ahead.h"

/* How much of the progress of reading is the survey's. */
#define SURVEY_PART 0.4

typedef struct {
    GArray *pieces;  /* Ranges that can be read on their own, in order */
    uint64_t size;   /* of them all */
    GArray *counted; /* Stretches of whole pieces that need no second pass, in order; or NULL */
    uint64_t samples;
    TimeSpan span; /* of the samples; backwards if they have no times */
    uint64_t switches;
    uint64_t last_exit; /* when a thread last ended, or zero */
    TimeSpan switch_span;
} Survey;

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Damage ends a file early, and goes to the profile's diagnostics. */
void survey_recording(Survey *survey, Recording *recording, Tasks *tasks,
                      const ReadRequest *request, const Preload *preload);
