#include "runs/outcomes.h"

#include "base/error.h"
#include "runs/headings.h"
#include "runs/numbers.h"

#include <string.h>

enum { LONGEST_FIGURE = 60, LONGEST_WORKLOAD = 60 };

typedef enum {
    THROUGHPUT,
    TRANSACTIONS,
    SECONDS,
    CLIENTS,
    FIELD_COUNT,
} Field;

typedef enum {
    ANYWHERE = 1 << 0,        /* the phrase need not start the line */
    BEFORE = 1 << 1,          /* the number is the word before the phrase, not after it */
    FALLBACK = 1 << 2,        /* says less well what another line may have said */
    AFTER_FILE_NAME = 1 << 3, /* grep may have put "FILE:" before it, which is then the label */
} PhraseFlags;

typedef struct {
    const char *text;
    Field field;
    PhraseFlags flags;
    double scale;
} Phrase;

static const Phrase phrases[] = {
    /* pgbench and lockbench */
    {"number of clients:", CLIENTS, 0, 1},
    {"duration:", SECONDS, 0, 1},
    {"number of transactions actually processed:", TRANSACTIONS, ANYWHERE, 1},
    {"tps =", THROUGHPUT, ANYWHERE, 1},
    {"tps=", THROUGHPUT, ANYWHERE, 1},
    /* sysbench */
    {"Number of threads:", CLIENTS, 0, 1},
    {"transactions:", TRANSACTIONS, AFTER_FILE_NAME, 1},
    {"total number of events:", TRANSACTIONS, FALLBACK, 1},
    {"events per second:", THROUGHPUT, FALLBACK, 1},
    {"events/s (eps):", THROUGHPUT, FALLBACK, 1},
    {"total time:", SECONDS, 0, 1},
    {"time elapsed:", SECONDS, FALLBACK, 1},
    /* HammerDB */
    {"Timing test period of", SECONDS, ANYWHERE, 60},
    {"Active Virtual Users configured", CLIENTS, ANYWHERE | BEFORE, 1},
};

/* What is known so far of the result in hand. */
typedef struct {
    double fields[FIELD_COUNT];
    size_t line;
    char *label;
    const char *figure;
    bool is_aborted;
    double unfinished;        /* transactions that were planned, and are not accounted for */
    double overall_tps;       /* pgbench's over all the time that it ran, or zero */
    bool includes_connecting; /* old pgbench goes on to print a better figure */
    bool in_scripts;          /* pgbench goes on to give each script's part of the figures */
} Pending;

#define NOTHING_PENDING ((Pending){{NAN, NAN, NAN, NAN}, .figure = ""})

/* pgbench's lines that say what it ran. */
static const struct {
    const char *start;
    const char *shown;
} workload_lines[] = {
    {"transaction type:", ""}, {"scaling factor:", "scale "}, {"query mode:", ""}};

typedef struct {
    GArray *outcomes;
    size_t line;
    Pending pending;
    /* These two hold until the text names others. */
    double clients;
    char *workload[G_N_ELEMENTS(workload_lines)];
    GRegex *patterns[FIELD_COUNT];
} Scanner;

static GRegex *compile(const char *pattern)
{
    return pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
}

bool score_pattern_check(const char *pattern, G_GNUC_UNUSED void *unused, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, &cause);
    if (!regex)
        return misuse(error, "%s", cause->message);
    if (g_regex_get_capture_count(regex) < 1)
        return misuse(error, "put parentheses around the number, as in 'done: ([0-9]+)'");
    return true;
}

static bool has_result(const Scanner *scanner)
{
    const double *fields = scanner->pending.fields;
    return !isnan(fields[THROUGHPUT]) || !isnan(fields[TRANSACTIONS]);
}

static char *workload_of(const Scanner *scanner)
{
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(workload_lines); i++)
        if (scanner->workload[i])
            g_string_append_printf(name, "%s%s%s", name->len ? ", " : "", workload_lines[i].shown,
                                   scanner->workload[i]);
    return g_string_free(name, FALSE);
}

/* Errors go to another stream, which may not have been kept. Then only the figures tell. */
static bool ended_early(const Scanner *scanner)
{
    const Pending *pending = &scanner->pending;
    if (scanner->patterns[TRANSACTIONS])
        return false;
    return pending->unfinished > 0 ||
           pending->fields[TRANSACTIONS] < pending->overall_tps * pending->fields[SECONDS] / 2;
}

static void finish_score(Scanner *scanner)
{
    Pending *pending = &scanner->pending;
    const double *fields = pending->fields;
    if (!isnan(fields[CLIENTS]))
        scanner->clients = fields[CLIENTS];
    Score score = {fields[THROUGHPUT], fields[TRANSACTIONS], fields[SECONDS], scanner->clients,
                   pending->is_aborted || ended_early(scanner)};
    if (isnan(score.throughput) && score.seconds > 0)
        score.throughput = score.transactions / score.seconds;
    if (isnan(score.seconds) && score.throughput > 0)
        score.seconds = score.transactions / score.throughput;
    if (has_result(scanner) || score.is_aborted) {
        Outcome found = {score, pending->line, g_strdup(pending->label ?: ""), pending->figure,
                         workload_of(scanner)};
        g_array_append_val(scanner->outcomes, found);
    }
    g_free(pending->label);
    *pending = NOTHING_PENDING;
}

/* For a line that a benchmark prints before its figures. */
static void expect_score(Scanner *scanner)
{
    if (has_result(scanner))
        finish_score(scanner);
    scanner->pending.line = scanner->line;
}

/* A figure that comes a second time starts another result. */
static void set_field(Scanner *scanner, Field field, double value)
{
    if (isnan(value))
        return;
    if (!isnan(scanner->pending.fields[field]) || !has_result(scanner))
        expect_score(scanner);
    scanner->pending.fields[field] = value;
}

/* Spaces may group the digits, unless that makes one vast number of several. */
static double number_after(const char *text)
{
    g_autofree char *joined = g_strndup(text + strspn(text, " \t("), LONGEST_FIGURE);
    double first = number_value(joined, DECIMAL_POINT);
    number_join_groups(joined);
    double whole = number_value(joined, DECIMAL_POINT);
    return whole < 1e8 ? whole : first;
}

static double number_before(const char *line, const char *end)
{
    while (end > line && end[-1] == ' ')
        end--;
    while (end > line && (g_ascii_isdigit(end[-1]) || end[-1] == '.' || end[-1] == ','))
        end--;
    return number_value(end, DECIMAL_POINT);
}

static void set_label(Scanner *scanner, const char *line, const char *end)
{
    g_free(scanner->pending.label);
    scanner->pending.label = g_strstrip(g_strndup(line, end - line));
}

/* "patch tps = FAILED", or nothing at all where a script found no figure to print. */
static void add_missing_tps(Scanner *scanner, const char *line, const char *phrase)
{
    expect_score(scanner);
    scanner->pending.is_aborted = true;
    set_label(scanner, line, phrase);
    finish_score(scanner);
}

static void set_tps(Scanner *scanner, const char *line, const char *phrase, const char *figure)
{
    Pending *pending = &scanner->pending;
    double value = number_after(figure);
    if (phrase > line && g_ascii_isalpha(phrase[-1]))
        return;
    figure += strspn(figure, " \t");
    if (isnan(value)) {
        if (!*figure || names_failure(figure) || strstr(figure, "tps ="))
            add_missing_tps(scanner, line, phrase);
        return;
    }
    g_autofree char *label = g_strstrip(g_strndup(line, phrase - line));
    if (pending->includes_connecting && strstr(figure, "(excl") &&
        g_str_equal(label, pending->label))
        pending->fields[THROUGHPUT] = value;
    else
        set_field(scanner, THROUGHPUT, value);
    pending->includes_connecting = strstr(figure, "(incl");
    if (pending->includes_connecting || strstr(figure, "(without initial"))
        pending->overall_tps = value;
    pending->figure = figure;
    set_label(scanner, line, phrase);
}

static const char *find_phrase(const char *line, const Phrase *phrase)
{
    if (phrase->flags & ANYWHERE)
        return strcasestr(line, phrase->text);
    const char *word_end = line + strcspn(line, " \t");
    if (g_str_has_prefix(line, phrase->text))
        return line;
    if (!(phrase->flags & AFTER_FILE_NAME) || word_end == line || word_end[-1] != ':')
        return NULL;
    const char *next = word_end + strspn(word_end, " \t");
    return g_str_has_prefix(next, phrase->text) ? next : NULL;
}

static bool scan_phrase(Scanner *scanner, const char *line, const Phrase *phrase)
{
    const char *at = find_phrase(line, phrase);
    if (!at)
        return false;
    if (scanner->patterns[phrase->field] ||
        (phrase->flags & FALLBACK && !isnan(scanner->pending.fields[phrase->field])))
        return true;
    const char *rest = at + strlen(phrase->text);
    double value = phrase->flags & BEFORE ? number_before(line, at) : number_after(rest);
    if (g_str_has_prefix(phrase->text, "tps"))
        set_tps(scanner, line, at, rest);
    else if (!g_str_has_suffix(rest, " ms") && !strstr(rest, " ms ")) /* a server's log line */
        set_field(scanner, phrase->field, value * phrase->scale);
    /* pgbench -t: "processed: 400/1000" */
    if (phrase->field == TRANSACTIONS && strchr(rest, '/'))
        scanner->pending.unfinished = number_after(strchr(rest, '/') + 1) - value;
    /* sysbench: "transactions: 10000 (999.50 per sec.)" */
    if (strstr(rest, "per sec") && strchr(rest, '(') && !scanner->patterns[THROUGHPUT])
        set_field(scanner, THROUGHPUT, number_after(strchr(rest, '(')));
    if (phrase->flags & AFTER_FILE_NAME && at > line)
        set_label(scanner, line, at);
    return true;
}

/* "System achieved 9 NOPM from 21 PostgreSQL TPM", or "... 21 PostgreSQL TPM at 9 NOPM" */
static bool scan_hammerdb(Scanner *scanner, const char *line)
{
    const char *result = strstr(line, "System achieved ");
    if (!result || !strstr(result, " TPM") || scanner->patterns[THROUGHPUT])
        return false;
    const char *from = strstr(result, "NOPM from ");
    const char *number = from ? from + strlen("NOPM from") : result + strlen("System achieved");
    set_field(scanner, THROUGHPUT, number_after(number) / 60);
    const char *speaker = strstr(line, "Vuser ");
    if (speaker && speaker > line && speaker[-1] == ':')
        set_label(scanner, line, speaker);
    return true;
}

/* "readrandom : 2.000 micros/op 500000 ops/sec 10.000 seconds 5000000 operations; ..." */
static bool scan_db_bench(Scanner *scanner, const char *line)
{
    const char *rate = strstr(line, " ops/sec"), *end = strstr(line, " micros/op");
    const char *colon = rate && end ? memrchr(line, ':', end - line) : NULL;
    if (!colon || scanner->patterns[THROUGHPUT] || scanner->patterns[TRANSACTIONS])
        return false;
    g_autofree char *before = g_strchomp(g_strndup(line, colon - line));
    const char *name = before + strlen(before);
    while (name > before && !strchr(": \t", name[-1]))
        name--;
    expect_score(scanner);
    g_free(scanner->workload[0]);
    scanner->workload[0] = g_strndup(name, LONGEST_WORKLOAD);
    set_field(scanner, THROUGHPUT, number_before(line, rate));
    set_label(scanner, before, name);
    const char *seconds = strstr(rate, " seconds "), *count = strstr(rate, " operations");
    if (seconds && count) {
        scanner->pending.fields[SECONDS] = number_before(line, seconds);
        scanner->pending.fields[TRANSACTIONS] = number_before(line, count);
    }
    return true;
}

static bool scan_workload(Scanner *scanner, const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(workload_lines); i++) {
        if (!g_str_has_prefix(line, workload_lines[i].start))
            continue;
        expect_score(scanner);
        const char *value = strrchr(line, ':') + 1; /* of "<builtin: select only>" too */
        g_free(scanner->workload[i]);
        scanner->workload[i] =
            g_strstrip(g_strdelimit(g_strndup(value, LONGEST_WORKLOAD), ">", ' '));
        return true;
    }
    return false;
}

/* pgbench speaks of each client that fails before its figures, and of the run after them. */
static bool scan_failure(Scanner *scanner, const char *line)
{
    static const char *const excuses[] = {"number of failed transactions:",
                                          "number of transactions skipped:"};
    for (size_t i = 0; i < G_N_ELEMENTS(excuses); i++)
        if (g_str_has_prefix(line, excuses[i]))
            scanner->pending.unfinished -= number_after(line + strlen(excuses[i]));
    const char *client = strcasestr(line, "client ");
    bool never_ran = strstr(line, "could not create connection for");
    if (never_ran ||
        (client && g_ascii_isdigit(client[strlen("client ")]) && strstr(client, " aborted")))
        expect_score(scanner);
    else if (!strstr(line, "Run was aborted") && !strstr(line, ":FINISHED FAILED"))
        return false;
    scanner->pending.is_aborted = true;
    if (never_ran)
        finish_score(scanner);
    return true;
}

/* Whether pgbench is giving the part that one script has in the run. */
static bool is_of_one_script(Scanner *scanner, const char *line)
{
    scanner->pending.in_scripts |= g_str_has_prefix(line, "SQL script ");
    return strstr(line, "of total") ||
           (strstr(line, "number of transactions") && strstr(line, "(tps =")) ||
           (scanner->pending.in_scripts &&
            (g_str_has_prefix(line, "- ") || g_str_has_prefix(line, "(tps")));
}

static void scan_patterns(Scanner *scanner, const char *line)
{
    for (Field field = 0; field < FIELD_COUNT; field++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!scanner->patterns[field] || !g_regex_match(scanner->patterns[field], line, 0, &match))
            continue;
        g_autofree char *number = g_match_info_fetch(match, 1);
        set_field(scanner, field, number ? number_after(number) : NAN);
    }
}

static void scan_line(Scanner *scanner, const char *line)
{
    if (is_of_one_script(scanner, line) || scan_failure(scanner, line) ||
        scan_workload(scanner, line) || scan_db_bench(scanner, line) ||
        scan_hammerdb(scanner, line))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        if (scan_phrase(scanner, line, &phrases[i]))
            return;
}

bool is_benchmark_line(const char *line)
{
    static const char *const starts[] = {
        /* pgbench */
        "pgbench",
        "starting vacuum",
        "transaction type:",
        "scaling factor:",
        "partition",
        "query mode:",
        "number of ",
        "maximum number",
        "total number",
        "latency ",
        "rate limit",
        "initial connection",
        "average connection",
        "progress:",
        "SQL script ",
        "statement latencies",
        "NOTICE:",
        "WARNING:",
        "ERROR:",
        "FATAL:",
        "DETAIL:",
        "HINT:",
        "- ",
        /* sysbench */
        "sysbench ",
        "Running the test",
        "Running memory",
        "Initializing ",
        "Threads started",
        "Report intermediate",
        "Prime numbers",
        "[ ",
        "CPU speed:",
        "Throughput:",
        "File operations:",
        "Latency (",
        "Latency histogram",
        "Threads fairness",
        "queries performed",
        /* HammerDB, db_bench, perf stat and vmstat */
        "Vuser ",
        "RocksDB:",
        "DB path:",
        "Set seed to",
        "... finished",
        "Performance counter stats",
        "procs -",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(line, starts[i]))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        if (find_phrase(line, &phrases[i]))
            return true;
    return g_str_has_suffix(line, "statistics:") || strstr(line, " ops/sec") ||
           strstr(line, "System achieved ");
}

static void outcome_clear(void *data)
{
    Outcome *outcome = data;
    g_free(outcome->label);
    g_free(outcome->workload);
}

GArray *output_outcomes(const Output *output, const ScorePatterns *patterns)
{
    g_autoptr(GRegex) count = patterns ? compile(patterns->count) : NULL;
    g_autoptr(GRegex) throughput = patterns ? compile(patterns->throughput) : NULL;
    Scanner scanner = {
        .outcomes = g_array_new(FALSE, FALSE, sizeof(Outcome)),
        .pending = NOTHING_PENDING,
        .clients = NAN,
        .patterns = {[TRANSACTIONS] = count, [THROUGHPUT] = throughput},
    };
    g_array_set_clear_func(scanner.outcomes, outcome_clear);
    for (const char *line; (line = output->lines[scanner.line]); scanner.line++) {
        scan_patterns(&scanner, line);
        scan_line(&scanner, line + strspn(line, " \t"));
    }
    finish_score(&scanner);
    for (size_t i = 0; i < G_N_ELEMENTS(scanner.workload); i++)
        g_free(scanner.workload[i]);
    return scanner.outcomes;
}
