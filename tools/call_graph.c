#include "call_graph.h"

/* A word of a mode such as graph,0.5,caller, and what is remembered of it. */
typedef struct {
    const char *word;
    const char *aspect; /* NULL if it asks for what is done anyway */
    const char *value;
    const char *advice; /* refuses the word */
} ModeWord;

/* perf names an order after the end that a tree starts from, and hotlock after what it shows. */
static const ModeWord mode_words[] = {
    {"graph", "shape", "tree"},
    {"flat", "shape", "stacks"},
    {"folded", "shape", "stacks"},
    {"none", "shape", "none"},
    {"caller", "order", "callees"},
    {"callee", "order", "callers"},
    {"count", "counts"},
    {"function"},
    {"percent"},
    {"fractal", .advice = "shares are always of the whole, so use graph"},
    {"period", .advice = "--format tsv has the periods"},
    {"address", .advice = "trees are of functions; try --by line,caller"},
    {"srcline", .advice = "trees are of functions; try --by line,caller"},
    {"branch", .advice = "perf report shows branch records"},
    {"fp", .advice = "that is for recording, so leave it out"},
    {"dwarf", .advice = "that is for recording, so leave it out"},
    {"lbr", .advice = "that is for recording, so leave it out"},
};

static const ModeWord *find_word(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mode_words); i++)
        if (g_str_equal(mode_words[i].word, word))
            return &mode_words[i];
    return NULL;
}

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789.")] && strpbrk(word, "0123456789");
}

static bool take_word(Cli *cli, const char *word, GError **error)
{
    const ModeWord *known = find_word(word);
    if (!known)
        return misuse(error, "-g: '%s' is not part of a mode such as graph,0.5,caller", word);
    if (known->advice)
        return misuse(error, "-g %s is perf's; %s", word, known->advice);
    if (known->aspect)
        cli_remember(cli, known->aspect, known->value);
    return true;
}

/* The first number is the least percentage. A second limits perf's output, as --depth does ours. */
static bool take_words(Cli *cli, char **words, GError **error)
{
    bool has_least = false;
    for (char **word = words; *word; word++) {
        if (is_number(*word) && has_least)
            return misuse(error, "-g with a second number is perf's; use --depth or --limit");
        has_least |= is_number(*word);
        if (is_number(*word) ? !cli_set(cli, "percent-limit", *word, error)
                             : !take_word(cli, *word, error))
            return false;
    }
    return true;
}

bool call_graph_take_mode(Cli *cli, FlagUse use, GError **error)
{
    cli_remember(cli, "shape", "tree");
    g_auto(GStrv) words = g_strsplit(use.argument ?: "", ",", -1);
    if (!*words || use.is_joined || find_word(*words) || is_number(*words))
        return take_words(cli, words, error);
    g_ptr_array_add(cli->arguments, g_strdup(use.argument)); /* as in -g perf.data */
    return true;
}

bool call_graph_take_inverted(Cli *cli, G_GNUC_UNUSED FlagUse use, GError **error)
{
    return (cli_given(cli, "shape") || take_word(cli, "graph", error)) &&
           take_word(cli, "caller", error);
}

bool call_graph_take_children(Cli *cli, FlagUse use, G_GNUC_UNUSED GError **error)
{
    cli_remember(cli, "children", use.flag->name);
    return true;
}

static bool is_given_as(const Cli *cli, const char *option, const char *value)
{
    return g_strcmp0(cli_given(cli, option), value) == 0;
}

/* Whether the keys ask for no more than the rows of a tree have. */
static bool are_by_function(const char *keys)
{
    g_auto(GStrv) names = g_strsplit(keys, ",", -1);
    bool has_symbol = false;
    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, "symbol") || g_str_equal(*name, "sym"))
            has_symbol = true;
        else if (!g_str_equal(*name, "image") && !g_str_equal(*name, "dso"))
            return false;
    }
    return has_symbol;
}

/* --callers or --callees has chosen already. */
static bool check_tree(const Cli *cli, GError **error)
{
    const char *view = cli_given(cli, "view"), *order = cli_given(cli, "order");
    if (cli_given(cli, "keys"))
        return misuse(error, "--by does not go with --callers or --callees");
    if (is_given_as(cli, "children", "children"))
        return misuse(error,
                      "--children does not go with --%s, whose column total has callees included",
                      view);
    if (order && !g_str_equal(order, view))
        return misuse(error, "that order of -g means --%s, and does not go with --%s", order, view);
    return true;
}

static bool choose_functions(Cli *cli, const char *view, GError **error)
{
    const char *keys = cli_given(cli, "keys");
    if (keys && !are_by_function(keys))
        return misuse(error, "--children and -g list functions, and take no other keys; "
                             "choose samples with a filter such as --comm, or use --by alone");
    return cli_set(cli, "view", view, error);
}

bool call_graph_choose_view(Cli *cli, GError **error)
{
    const char *keys = cli_given(cli, "keys");
    bool with_children = is_given_as(cli, "children", "children");
    if (cli_given(cli, "counts") && !cli_set(cli, "show-nr-samples", NULL, error))
        return false;
    if (cli_given(cli, "view"))
        return check_tree(cli, error);
    if (is_given_as(cli, "shape", "tree"))
        return choose_functions(cli,
                                cli_given(cli, "order")
                                    ?: with_children ? "callees"
                                                     : "callers",
                                error);
    if (is_given_as(cli, "shape", "stacks"))
        return (!keys || cli_set(cli, "by", keys, error)) && cli_set(cli, "by", "stack", error);
    if (with_children)
        return choose_functions(cli, "children", error);
    bool wants_table = keys || cli_given(cli, "children") || cli_given(cli, "shape");
    return !wants_table || cli_set(cli, "by", keys ?: "image,symbol", error);
}
