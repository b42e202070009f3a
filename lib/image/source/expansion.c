#include "image/source/expansion.h"

#include "image/source/headers.h"
#include "image/source/tokens.h"

enum {
    MOST_LINES = 8,
    LONGEST_LINE = 4096,
    LONGEST_BODY = 4096,
    DEEPEST_MACRO = 48,
    MOST_WORK = 1 << 15
};

struct Expander {
    Sources *sources;
    DebugInfo *info;
    StringPool *strings;
    Headers *headers;
};

typedef struct {
    Expander *expander;
    const GPtrArray *files;
    GPtrArray *active; /* the names of the macros being expanded, or NULL for an argument */
    int64_t work_left;
} Expansion;

Expander *expander_new(Sources *sources, DebugInfo *info)
{
    StringPool *strings = string_pool_new();
    Expander expander = {sources, info, strings, headers_new(sources, strings)};
    return g_memdup2(&expander, sizeof expander);
}

void expander_free(Expander *expander)
{
    if (!expander)
        return;
    headers_free(expander->headers);
    string_pool_free(expander->strings);
    g_free(expander);
}

static int nesting_of(const char *token)
{
    return (*token == '(') - (*token == ')');
}

/* The arguments in the parentheses at `*at`, which moves past them. NULL if there are none. */
static GPtrArray *take_arguments(Expansion *expansion, const GPtrArray *tokens, guint *at)
{
    if (!token_is(tokens, *at, "("))
        return NULL;
    g_autoptr(GPtrArray) arguments =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    int depth = 0;
    for (guint i = *at; i < tokens->len && expansion->work_left-- > 0; i++) {
        depth += nesting_of(tokens->pdata[i]);
        if (depth == 0) {
            *at = i + 1;
            return g_steal_pointer(&arguments);
        }
        if (i == *at || (depth == 1 && token_is(tokens, i, ",")))
            g_ptr_array_add(arguments, g_ptr_array_new());
        else
            g_ptr_array_add(arguments->pdata[arguments->len - 1], tokens->pdata[i]);
    }
    return NULL;
}

static void expand(Expansion *expansion, const GPtrArray *tokens, const char *name, GPtrArray *out);

/* Appends what a token of a macro's body stands for. Pasted arguments are not expanded. */
static void substitute(Expansion *expansion, const Macro *macro, const GPtrArray *arguments,
                       guint at, GPtrArray *out)
{
    bool is_rest = token_is(macro->body, at, "__VA_ARGS__");
    guint first;
    if (!arguments || !macro->parameters ||
        !g_ptr_array_find_with_equal_func(
            macro->parameters, is_rest ? "..." : macro->body->pdata[at], g_str_equal, &first)) {
        g_ptr_array_add(out, macro->body->pdata[at]);
        return;
    }
    bool is_pasted = token_is(macro->body, at - 1, "##") || token_is(macro->body, at + 1, "##");
    for (guint i = first; i < arguments->len && (is_rest || i == first); i++) {
        GPtrArray *argument = arguments->pdata[i];
        if (i > first)
            g_ptr_array_add(out, ",");
        if (!is_pasted)
            expand(expansion, argument, NULL, out);
        else if ((expansion->work_left -= 1 + argument->len) > 0)
            g_ptr_array_extend(out, argument, NULL, NULL);
    }
}

static void paste(Expansion *expansion, GPtrArray *tokens, guint second)
{
    if (!token_is_word(token_at(tokens, second - 1)) || !word_length(token_at(tokens, second)))
        return;
    const char *word = string_pool_printf(expansion->expander->strings, "%.200s%.200s",
                                          token_at(tokens, second - 1), token_at(tokens, second));
    tokens->pdata[second - 1] = (char *)word;
    g_ptr_array_remove_index(tokens, second);
}

static void apply(Expansion *expansion, const char *name, const Macro *macro,
                  const GPtrArray *arguments, GPtrArray *out)
{
    g_autoptr(GPtrArray) body = g_ptr_array_new();
    for (guint i = 0; i < macro->body->len && expansion->work_left-- > 0; i++) {
        guint start = body->len;
        if (token_is(macro->body, i - 1, "#"))
            g_ptr_array_add(body, "\"");
        else if (*token_at(macro->body, i) != '#')
            substitute(expansion, macro, arguments, i, body);
        if (token_is(macro->body, i - 1, "##"))
            paste(expansion, body, start);
    }
    expand(expansion, body, name, out);
}

static void apply_each(Expansion *expansion, const char *name, const GPtrArray *macros,
                       const GPtrArray *arguments, GPtrArray *out)
{
    for (guint i = 0; i < macros->len; i++) {
        g_ptr_array_add(out, i ? "?" : "(");
        g_ptr_array_add(out, "(");
        apply(expansion, name, macros->pdata[i], arguments, out);
        g_ptr_array_add(out, ")");
    }
    g_ptr_array_add(out, ")");
}

static bool takes_arguments(const GPtrArray *macros)
{
    for (guint i = 0; i < macros->len; i++)
        if (((const Macro *)macros->pdata[i])->parameters)
            return true;
    return false;
}

/* Expands the token at `at`, and returns where the next one is. */
static guint expand_one(Expansion *expansion, const GPtrArray *tokens, guint at, GPtrArray *out)
{
    char *name = tokens->pdata[at++];
    g_autoptr(GPtrArray) macros = g_ptr_array_new();
    if (token_is_word(name) && !g_ptr_array_find(expansion->active, name, NULL))
        headers_find(expansion->expander->headers, expansion->files, name, macros);
    g_autoptr(GPtrArray) arguments =
        takes_arguments(macros) ? take_arguments(expansion, tokens, &at) : NULL;
    if (macros->len == 0 || (takes_arguments(macros) && !arguments)) {
        g_ptr_array_add(out, name);
        return at;
    }
    if (macros->len == 1)
        apply(expansion, name, macros->pdata[0], arguments, out);
    else
        apply_each(expansion, name, macros, arguments, out);
    return at;
}

static void expand(Expansion *expansion, const GPtrArray *tokens, const char *name, GPtrArray *out)
{
    if (expansion->active->len == DEEPEST_MACRO)
        expansion->work_left = 0;
    g_ptr_array_add(expansion->active, (char *)name);
    for (guint at = 0; expansion->work_left-- > 0 && at < tokens->len;)
        at = expand_one(expansion, tokens, at, out);
    g_ptr_array_remove_index(expansion->active, expansion->active->len - 1);
}

/* A line may start within a comment. */
static const char *past_open_comment(const char *line)
{
    const char *end = strstr(line, "*/"), *start = strstr(line, "/*");
    return end && (!start || start > end) ? end + 2 : line;
}

static void append_line(Expander *expander, GPtrArray *tokens, const char *line)
{
    if (strnlen(line, LONGEST_LINE) < LONGEST_LINE)
        tokens_append(tokens, expander->strings, past_open_comment(line));
}

static GPtrArray *read_statement(Expander *expander, const GPtrArray *lines, uint32_t *line)
{
    GPtrArray *tokens = g_ptr_array_new();
    int depth = 0;
    for (int count = 0; count < MOST_LINES && *line <= lines->len && (!count || depth); count++) {
        guint start = tokens->len;
        append_line(expander, tokens, lines->pdata[(*line)++ - 1]);
        for (guint at = start; at < tokens->len; at++)
            depth = MAX(depth + nesting_of(tokens->pdata[at]), 0);
    }
    return tokens;
}

static const GPtrArray *lines_around(Expander *expander, SourceLine line, Diagnostics *diagnostics)
{
    const GPtrArray *lines =
        line.file ? sources_current_lines(expander->sources, line.file, diagnostics) : NULL;
    return lines && line.line - 1 < lines->len ? lines : NULL;
}

GPtrArray *expander_take(Expander *expander, uint64_t address, SourceLine *line,
                         Diagnostics *diagnostics)
{
    const GPtrArray *lines = lines_around(expander, *line, diagnostics);
    if (!lines) {
        line->line++;
        return NULL;
    }
    g_autoptr(GPtrArray) written = read_statement(expander, lines, &line->line);
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    g_autoptr(GPtrArray) tokens = g_ptr_array_new();
    Expansion expansion = {expander, headers_of_unit(expander->headers, expander->info, address),
                           active, MOST_WORK};
    expand(&expansion, written, NULL, tokens);
    return expansion.work_left > 0 ? g_steal_pointer(&tokens) : NULL;
}

uint32_t expander_end_of_body(Expander *expander, SourceLine start, Diagnostics *diagnostics)
{
    const GPtrArray *lines = lines_around(expander, start, diagnostics);
    if (!lines)
        return 0;
    g_autoptr(GPtrArray) tokens = g_ptr_array_new();
    uint32_t line = start.line, last = MIN(lines->len, start.line + LONGEST_BODY);
    for (int depth = 0, opened = 0; line <= last && (!opened || depth > 0); line++) {
        g_ptr_array_set_size(tokens, 0);
        append_line(expander, tokens, lines->pdata[line - 1]);
        for (guint at = 0; at < tokens->len; at++) {
            opened += token_is(tokens, at, "{");
            depth += token_is(tokens, at, "{") - token_is(tokens, at, "}");
        }
    }
    return line;
}
