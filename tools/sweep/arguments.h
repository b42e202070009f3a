/* The command line of hotlock-sweep. Plain strings point into argv. */
#pragma once

#include "failure.h"

/* The commands of a benchmark, in the order in which they run. */
typedef enum { STEP_SETUP, STEP_PREPARE, STEP_COMMAND, STEP_CONCLUDE, STEP_CLEANUP, STEPS } Step;

/* As their options are spelled. */
extern const char *const step_names[STEPS];

typedef enum {
    RECORD_COMMAND,
    RECORD_NOTHING,
    RECORD_PID,
    RECORD_PID_FILE,
    RECORD_PID_COMMAND,
} Target;

typedef struct {
    const char *name;
    GStrv values;
} Parameter;

typedef struct {
    GPtrArray *names;
    GPtrArray *steps[STEPS]; /* each has none, one for all, or one for each variant */
    GArray *parameters;
    const char *directory;
    const char *shell; /* "none" for none */
    const char *perf;
    const char *perf_options; /* NULL for hotlock-record */
    Target target;
    const char *server; /* the argument of the option that chose the target */
    unsigned runs;
    unsigned warmups;
    unsigned timeout; /* in seconds, or zero */
    unsigned seed;
    bool has_seed;
    bool ignores_failure;
    bool packs;
} Arguments;

/* Exits after --help and --version. */
bool arguments_parse(Arguments *arguments, int argc, char **argv, GError **error);
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* The words that run a command line in the chosen shell. */
GStrv arguments_shell_words(const Arguments *arguments, const char *command, GError **error);
