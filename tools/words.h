/* Telling whether a word on the command line names a file or a function. */
#pragma once

typedef enum {
    WORD_FUNCTION, /* no profile has that name */
    WORD_FILE,     /* it exists, and is spelled as a file: perf.data, runs/1 */
    WORD_EITHER,   /* it exists and may be a profile, but is spelled as a function */
} WordKind;

WordKind word_kind(const char *word);

/* After a failure, tells a user who may have mistyped a file that it was taken for a function. */
void word_explain_failure(const char *command, const char *word);
