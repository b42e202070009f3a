/*
 * libhotlock: read profiles, and get tables of hot functions, stalls, locks and differences.
 *
 * Set options, open a profile, ask for a result, then read its cells or write it out.
 *
 * A function that can fail returns NULL or false and, unless `error` is NULL, stores an error there
 * for the caller to free. The library never prints, and exits only when memory runs out. Each
 * handle is for one thread at a time, and is independent of those that it was made from. Strings
 * and tables last as long as the handle that gave them. Every free function accepts NULL.
 *
 * A binary with over 16 MiB of DWARF units is mapped, so SIGBUS is raised if it is cut short while
 * a query reads it.
 */
#ifndef HOTLOCK_H
#define HOTLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HL_API __attribute__((visibility("default")))

typedef struct hl_error hl_error;
typedef struct hl_options hl_options;
typedef struct hl_plan hl_plan;
typedef struct hl_profile hl_profile;
typedef struct hl_result hl_result;
typedef struct hl_table hl_table;
typedef struct hl_text hl_text;

HL_API const char *hl_version(void);

/* One printable line that says what went wrong, where, and what to do. */
HL_API const char *hl_error_message(const hl_error *error);
/* True if the request was wrong, false if it could not be carried out. */
HL_API bool hl_error_is_usage(const hl_error *error);
HL_API void hl_error_free(hl_error *error);

HL_API hl_options *hl_options_new(void);
/*
 * Options have the long names and the values of the command line: ("by", "image,symbol"). A flag
 * takes NULL. libhotlock(3) lists the few that have no flag.
 */
HL_API bool hl_options_set(hl_options *options, const char *name, const char *value,
                           hl_error **error);
/* `report` may be called from any thread, though from one at a time. `done` goes from 0 to 1. */
HL_API void hl_options_set_progress(hl_options *options,
                                    void (*report)(const char *activity, double done, void *data),
                                    void *data);
HL_API void hl_options_free(hl_options *options);

/*
 * Reads inputs of any format, which add up; "-" is standard input. The profile keeps only what a
 * query with these options needs, unless they have "keep-all". A later query fails if it needs
 * more, or says to read otherwise, as with another "time". Earlier queries never change an answer.
 */
HL_API hl_profile *hl_profile_open(const char *const *paths, size_t count,
                                   const hl_options *options, hl_error **error);
/* The names of the events that it has for a reader, in turn; NULL after the last. */
HL_API const char *hl_profile_event(const hl_profile *profile, size_t index);
HL_API void hl_profile_free(hl_profile *profile);

/* The tables of hotlock-report or hotlock-annotate. */
HL_API hl_result *hl_query(hl_profile *profile, const hl_options *options, hl_error **error);
/* The tables of hotlock-diff, for variants as on its command line. */
HL_API hl_result *hl_diff(const char *const *variants, size_t count, const hl_options *options,
                          hl_error **error);
/* Packs a profile that was opened with "keep-all" or "for-pack", and gives its warnings. */
HL_API hl_result *hl_pack(hl_profile *profile, const hl_options *options, const char *path,
                          hl_error **error);
/* The perf record lines that this machine supports. */
HL_API hl_result *hl_suggest(void);
HL_API void hl_result_free(hl_result *result);

/* The warnings, and with "verbose" the details, in turn; NULL after the last. */
HL_API const char *hl_result_warning(const hl_result *result, size_t index);
/* Whether a "fail-if" threshold was crossed. */
HL_API bool hl_result_crossed_threshold(const hl_result *result);
/* Why the runs can show neither that it was crossed nor that it was not; NULL if they can. */
HL_API const char *hl_result_undecided(const hl_result *result);
/* The tables in turn, as --format json has them; NULL after the last. tsv writes the first. */
HL_API const hl_table *hl_result_table(const hl_result *result, size_t index);

/* Writes in the "format" of the options, which should be those of the query. */
HL_API bool hl_result_write(const hl_result *result, const hl_options *options, FILE *stream,
                            hl_error **error);
/* The same to a file, which is written whole or not at all, and is never one of the inputs. */
HL_API bool hl_result_save(const hl_result *result, const hl_options *options, const char *path,
                           hl_error **error);

HL_API const char *hl_table_name(const hl_table *table);
HL_API size_t hl_table_rows(const hl_table *table);
/* The names of the columns in turn; NULL after the last. */
HL_API const char *hl_table_column(const hl_table *table, size_t index);
/* A cell as tsv has it, unescaped: "" if it is empty, NULL if there is no such row or column. */
HL_API const char *hl_table_text(const hl_table *table, size_t row, const char *column);
/* A cell's number, or NaN if it has none. */
HL_API double hl_table_number(const hl_table *table, size_t row, const char *column);

/*
 * The lines that the format "text" has, for a program that shows them itself.
 * libhotlock(3) lists the facts that a line may have.
 */
HL_API hl_text *hl_result_text(const hl_result *result, const hl_options *options);
/* The lines in turn, without colours; NULL after the last. */
HL_API const char *hl_text_line(const hl_text *text, size_t line);
/* Something that is known of a line, such as its "tone" or its "function"; or NULL. */
HL_API const char *hl_text_fact(const hl_text *text, size_t line, const char *name);
/* The values of the option "where" that choose just the samples of a line's row, then NULL. */
HL_API const char *const *hl_text_where(const hl_text *text, size_t line);
HL_API void hl_text_free(hl_text *text);
/* A name as lines show it, since facts are not escaped. The caller frees it with free(). */
HL_API char *hl_printable(const char *name, const hl_options *options);

/*
 * How hotlock-record runs perf on a process and its descendants. The process must have loaded its C
 * library, and `pid` is zero if it has not. The library only plans; the caller runs perf.
 * Zero leaves the samples a second, or the bytes of stack to copy, to the plan.
 */
HL_API hl_plan *hl_plan_new(int pid, unsigned frequency, unsigned stack_size, hl_error **error);
/* The options for perf record, then NULL. They last until the plan is reduced. */
HL_API const char *const *hl_plan_options(const hl_plan *plan);
/* Asks for less, after perf has refused. False if nothing is left to give up. */
HL_API bool hl_plan_reduce(hl_plan *plan);
/* Learns the role, locks and binaries of a process. Call it for each, now and then. */
HL_API void hl_plan_observe(hl_plan *plan, int pid);
/* What the recording will not show, and why; or "". */
HL_API const char *hl_plan_unseen(hl_plan *plan);
/* The binaries that are worth a place in perf's cache, as its buildid-cache takes them; or "". */
HL_API const char *hl_plan_binaries(const hl_plan *plan);
/*
 * Adds what was learned to perf's finished file, with the figures in a benchmark's `output`. The
 * times of the run are nanoseconds of CLOCK_MONOTONIC.
 */
HL_API bool hl_plan_finish(hl_plan *plan, const char *path, const char *output, uint64_t start,
                           uint64_t end, hl_error **error);
HL_API void hl_plan_free(hl_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
