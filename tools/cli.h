/* What the commands share: flags that become the library's options, and showing a result. */
#pragma once

#include "failure.h"
#include "terminal.h"

#include <glib.h>
#include <hotlock.h>

typedef struct Cli Cli;
typedef struct Flag Flag;

/* A flag as it was typed. */
typedef struct {
    const Flag *flag;
    const char *argument; /* or NULL */
    bool is_joined;       /* as in --flag=word or -fword, so the argument is surely the flag's */
} FlagUse;

/* A list of flags ends with one that has no name. */
struct Flag {
    const char *name;
    char letter;
    const char *argument; /* as --help shows it, in [] if it may be left out; NULL if it has none */
    const char *help;     /* NULL hides it: it is perf's spelling of another */
    const char *option;   /* the library's name for it, if that differs */
    const char *value;    /* what a flag without an argument sets the option to */
    const char *advice;   /* refuses the flag, and says what to do instead */
    bool (*take)(Cli *cli, FlagUse use, GError **error); /* in place of setting an option */
};

/* For Flag.take: the flag asks for what is done anyway. */
bool cli_ignore(Cli *cli, FlagUse use, GError **error);

/* The flags of perf's commands, for Command.habits. */
extern const Flag report_habits[], annotate_habits[], diff_habits[], common_habits[];

extern const Flag input_flags[], filter_flags[], lock_flags[], symbol_flags[], output_flags[],
    common_flags[];

typedef struct {
    const char *title;
    const Flag *flags;
} FlagGroup;

typedef struct {
    const char *name;
    const char *arguments;
    const char *summary;
    const FlagGroup *groups; /* ends with one that has no title */
    bool is_interactive;     /* it runs for long, and draws its own progress */
    bool runs_command;       /* its flags end at the first argument */
    const Flag *habits;      /* or NULL; these and common_habits are tried after its own flags */
} Command;

/* What a flag has made of an option. */
typedef struct {
    const char *option;
    char *value; /* or NULL */
} Setting;

struct Cli {
    const Command *command;
    hl_options *options;
    GArray *settings; /* those of `options`, in order, to make others like them */
    GPtrArray *arguments;
    GPtrArray *inputs; /* from -i */
    GHashTable *given; /* the last value of each option that a flag has set */
    ProgressBar progress;
};

/* Exits on wrong usage, --help and --version. */
void cli_init(Cli *cli, const Command *command, int argc, char **argv);
void cli_clear(Cli *cli);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cli, cli_clear)

/* The value that a flag gave an option, "" for one without a value, or NULL. */
const char *cli_given(const Cli *cli, const char *option);

/* Sets an option as a flag would. Its name must outlast the Cli. */
bool cli_set(Cli *cli, const char *option, const char *value, GError **error);
/* The same for cli_given() alone, without telling the library. */
void cli_remember(Cli *cli, const char *option, const char *value);

/* Opens the inputs, or perf.data if there are none. */
hl_profile *cli_open(Cli *cli, hl_error **error);

/* These give the exit status, and free what they are given. */
int cli_query(Cli *cli);
int cli_show(Cli *cli, hl_result *result, hl_error *error);
int cli_fail(Cli *cli, hl_error *error);
int cli_misuse(const Cli *cli, const char *message);
