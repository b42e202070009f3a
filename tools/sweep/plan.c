#include "plan.h"

#include <limits.h>
#include <string.h>

enum { MOST_BENCHMARKS = 10000 };

#define VARIANT "variant"

/* Gives each parameter the value that it has in one of their combinations; the last varies fastest.
 */
static void assign(GHashTable *values, const GPtrArray *parameters, unsigned combination)
{
    for (guint i = parameters->len; i-- > 0;) {
        const Parameter *parameter = parameters->pdata[i];
        unsigned count = g_strv_length(parameter->values);
        g_hash_table_insert(values, (char *)parameter->name,
                            parameter->values[combination % count]);
        combination /= count;
    }
}

/* Stops counting once there are too many. */
static unsigned combinations(const GPtrArray *parameters)
{
    guint64 count = 1;
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        count = MIN(count * g_strv_length(parameter->values), MOST_BENCHMARKS + 1);
    }
    return count;
}

/* Replaces each {name} that has a value. Other braces, and the shell's ${name}, are left alone. */
static char *substitute(const char *text, GHashTable *values)
{
    if (!text)
        return NULL;
    GString *result = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        bool opens = *at == '{' && (at == text || at[-1] != '$');
        size_t length = opens ? strcspn(at + 1, "{}") : 0;
        g_autofree char *name = opens && at[length + 1] == '}' ? g_strndup(at + 1, length) : NULL;
        const char *value = name ? g_hash_table_lookup(values, name) : NULL;
        if (value) {
            g_string_append(result, value);
            at += length + 1;
        } else {
            g_string_append_c(result, *at);
        }
    }
    return g_string_free(result, FALSE);
}

static void append_escaped(GString *path, const char *text)
{
    for (; *text; text++) {
        if (g_ascii_isalnum(*text) || strchr("._+-", *text))
            g_string_append_c(path, *text);
        else
            g_string_append_printf(path, "%%%02X", (guchar)*text);
    }
}

static char *name_point(const Plan *plan, GHashTable *values)
{
    GString *point = g_string_new(NULL);
    for (guint i = 0; i < plan->parameters->len; i++) {
        const Parameter *parameter = plan->parameters->pdata[i];
        g_string_append_printf(point, "%s%s=", i ? "," : "", parameter->name);
        append_escaped(point, g_hash_table_lookup(values, parameter->name));
    }
    return g_string_free(point, FALSE);
}

static bool locate(Benchmark *benchmark, GError **error)
{
    const char *name = benchmark->variant;
    g_autoptr(GString) folder = g_string_new(NULL);
    append_escaped(folder, name);
    benchmark->path = g_build_filename(folder->str, benchmark->point, NULL);
    if (!*name || *name == '.' || g_str_equal(name, "sweep.ini") ||
        g_str_equal(name, "sweep.log") || !g_utf8_validate(name, -1, NULL))
        return misuse(error, "a variant cannot be named '%s'", name);
    if (folder->len > NAME_MAX || strlen(benchmark->point) > NAME_MAX)
        return misuse(error, "%s is too long for a directory's name", benchmark->path);
    return true;
}

static const char *for_variant(const GPtrArray *list, unsigned index)
{
    return list->len ? list->pdata[list->len > 1 ? index : 0] : NULL;
}

static bool add_benchmark(Plan *plan, const char *name, unsigned index, GHashTable *values,
                          GError **error)
{
    const Arguments *arguments = plan->arguments;
    Benchmark *benchmark = g_new0(Benchmark, 1);
    benchmark->index = plan->benchmarks->len;
    g_ptr_array_add(plan->benchmarks, benchmark);
    benchmark->variant = substitute(name, values);
    benchmark->point = name_point(plan, values);
    if (!g_hash_table_contains(values, VARIANT))
        g_hash_table_insert(values, VARIANT, benchmark->variant);
    benchmark->server = substitute(arguments->server, values);
    for (Step step = 0; step < STEPS; step++) {
        benchmark->steps[step] = substitute(for_variant(arguments->steps[step], index), values);
        if (!benchmark->steps[step])
            continue;
        g_auto(GStrv) words = arguments_shell_words(arguments, benchmark->steps[step], error);
        if (!words)
            return false;
    }
    return locate(benchmark, error);
}

static void benchmark_free(void *data)
{
    Benchmark *benchmark = data;
    g_free(benchmark->variant);
    g_free(benchmark->point);
    g_free(benchmark->path);
    g_free(benchmark->server);
    for (Step step = 0; step < STEPS; step++)
        g_free(benchmark->steps[step]);
    g_free(benchmark);
}

static bool has_variant_parameter(const Arguments *arguments)
{
    for (guint i = 0; i < arguments->parameters->len; i++)
        if (g_str_equal(g_array_index(arguments->parameters, Parameter, i).name, VARIANT))
            return true;
    return false;
}

/* The name of a command's program, if that is plain to see. */
static char *program_of(const char *command)
{
    g_autofree char *word = g_strndup(command, strcspn(command, " \t\n"));
    char *program = g_path_get_basename(word);
    if (!g_ascii_isalnum(*program) || strpbrk(program, "{}='\"$;|&<>()"))
        *program = '\0';
    return program;
}

/* The user's names; or else the programs' where they differ, or numbers. */
static GPtrArray *choose_names(const Arguments *arguments)
{
    const GPtrArray *commands = arguments->steps[STEP_COMMAND];
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < arguments->names->len; i++)
        g_ptr_array_add(names, g_strdup(arguments->names->pdata[i]));
    if (!names->len && has_variant_parameter(arguments))
        g_ptr_array_add(names, g_strdup("{" VARIANT "}"));
    if (names->len)
        return names;

    bool are_distinct = true;
    for (guint i = 0; i < commands->len; i++) {
        char *program = program_of(commands->pdata[i]);
        are_distinct &=
            *program && !g_ptr_array_find_with_equal_func(names, program, g_str_equal, NULL);
        g_ptr_array_add(names, program);
    }
    for (guint i = 0; !are_distinct && i < names->len; i++) {
        g_free(names->pdata[i]);
        names->pdata[i] = g_strdup_printf("command%u", i + 1);
    }
    return names;
}

static bool is_in_names(const Parameter *parameter, const GPtrArray *names)
{
    g_autofree char *placeholder = g_strconcat("{", parameter->name, "}", NULL);
    for (guint i = 0; i < names->len; i++)
        if (strstr(names->pdata[i], placeholder))
            return true;
    return false;
}

static bool check_counts(const Arguments *arguments, unsigned names, GError **error)
{
    unsigned commands = arguments->steps[STEP_COMMAND]->len;
    if (commands > 1 && commands != names)
        return misuse(error,
                      "%u commands need as many names, not %u; quote a command of several words",
                      commands, names);
    for (Step step = 0; step < STEPS; step++)
        if (arguments->steps[step]->len > 1 && arguments->steps[step]->len != names)
            return misuse(error, "give --%s once, or once for each variant", step_names[step]);
    return true;
}

static bool check_distinct(const Plan *plan, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < plan->benchmarks->len; i++) {
        const Benchmark *benchmark = plan->benchmarks->pdata[i];
        if (!g_hash_table_add(paths, benchmark->path))
            return misuse(error, "%s comes twice; names and values must differ", benchmark->path);
    }
    return true;
}

static bool add_benchmarks(Plan *plan, const GPtrArray *names, const GPtrArray *naming,
                           GError **error)
{
    unsigned per_name = combinations(naming), variants = names->len * per_name;
    guint64 count = (guint64)variants * combinations(plan->parameters);
    if (count > MOST_BENCHMARKS)
        return misuse(error, "more than %d combinations of variants and values", MOST_BENCHMARKS);
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
        unsigned name = i % variants / per_name;
        assign(values, plan->parameters, i / variants);
        assign(values, naming, i % per_name);
        if (!add_benchmark(plan, names->pdata[name], name, values, error))
            return false;
        if (i < variants)
            g_ptr_array_add(plan->variants, ((Benchmark *)plan->benchmarks->pdata[i])->variant);
    }
    return true;
}

bool plan_make(Plan *plan, const Arguments *arguments, GError **error)
{
    *plan = (Plan){
        .arguments = arguments,
        .variants = g_ptr_array_new(),
        .parameters = g_ptr_array_new(),
        .benchmarks = g_ptr_array_new_with_free_func(benchmark_free),
    };
    g_autoptr(GPtrArray) names = choose_names(arguments);
    g_autoptr(GPtrArray) naming = g_ptr_array_new();
    for (guint i = 0; i < arguments->parameters->len; i++) {
        Parameter *parameter = &g_array_index(arguments->parameters, Parameter, i);
        g_ptr_array_add(is_in_names(parameter, names) ? naming : plan->parameters, parameter);
    }
    return check_counts(arguments, names->len, error) &&
           add_benchmarks(plan, names, naming, error) && check_distinct(plan, error);
}

void plan_clear(Plan *plan)
{
    g_clear_pointer(&plan->variants, g_ptr_array_unref);
    g_clear_pointer(&plan->parameters, g_ptr_array_unref);
    g_clear_pointer(&plan->benchmarks, g_ptr_array_unref);
}

static unsigned *permutation(GRand *random, unsigned count)
{
    unsigned *order = g_new0(unsigned, count);
    for (unsigned i = 0; i < count; i++) {
        unsigned other = g_rand_int_range(random, 0, (gint32)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

GPtrArray *plan_round(const Plan *plan, unsigned seed, unsigned round)
{
    g_autoptr(GRand) random = g_rand_new_with_seed_array((guint32[]){seed, round}, 2);
    unsigned variants = plan->variants->len, points = combinations(plan->parameters);
    GPtrArray *order = g_ptr_array_new();
    g_autofree unsigned *point_order = permutation(random, points);
    for (unsigned i = 0; i < points; i++) {
        g_autofree unsigned *variant_order = permutation(random, variants);
        for (unsigned j = 0; j < variants; j++)
            g_ptr_array_add(order,
                            plan->benchmarks->pdata[point_order[i] * variants + variant_order[j]]);
    }
    return order;
}

static void set_list(GKeyFile *file, const char *group, const char *key, const GPtrArray *list)
{
    if (list->len)
        g_key_file_set_string_list(file, group, key, (const char *const *)list->pdata, list->len);
    else
        g_key_file_set_value(file, group, key, "");
}

static void describe_commands(const Arguments *arguments, GKeyFile *file)
{
    static const char *const targets[] = {"command", "nothing", "pid", "pid-file", "pid-command"};
    for (Step step = 0; step < STEPS; step++)
        if (arguments->steps[step]->len)
            set_list(file, "commands", step_names[step], arguments->steps[step]);
    if (arguments->names->len)
        set_list(file, "commands", "names", arguments->names);
    g_key_file_set_string(file, "commands", "shell", arguments->shell);
    g_key_file_set_uint64(file, "commands", "warmup", arguments->warmups);

    g_key_file_set_string(file, "recording", "target", targets[arguments->target]);
    if (arguments->target != RECORD_NOTHING && arguments->perf_options)
        g_key_file_set_string(file, "recording", "perf-options", arguments->perf_options);
    /* A pid itself is left out, since the server may have restarted before the sweep resumes. */
    if (arguments->target > RECORD_PID)
        g_key_file_set_string(file, "recording", targets[arguments->target], arguments->server);
}

GKeyFile *plan_describe(const Plan *plan)
{
    GKeyFile *file = g_key_file_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_key_file_set_integer(file, "sweep", "version", SWEEP_VERSION);
    set_list(file, "sweep", "variants", plan->variants);
    for (guint i = 0; i < plan->parameters->len; i++) {
        const Parameter *parameter = plan->parameters->pdata[i];
        g_ptr_array_add(names, (char *)parameter->name);
        g_key_file_set_string_list(file, "parameters", parameter->name,
                                   (const char *const *)parameter->values,
                                   g_strv_length(parameter->values));
    }
    set_list(file, "sweep", "parameters", names);
    describe_commands(plan->arguments, file);
    return file;
}
