#include "image/source/headers.h"

#include "image/source/tokens.h"

enum { MOST_FILES = 2048, MOST_FOLDERS = 64, LONGEST_MACRO = 1 << 14, MOST_DEFINITIONS = 16 };

typedef struct Definition {
    guint line;
    Macro macro; /* read when it is first used */
    struct Definition *earlier;
} Definition;

typedef struct {
    char *folder;
    const GPtrArray *lines;  /* NULL if the file is not to be had */
    GHashTable *definitions; /* from a name to its last Definition */
    GPtrArray *includes;     /* the names in quotes */
    GPtrArray *neighbours;   /* the Headers of those that lie beside it; NULL until needed */
} Header;

struct Headers {
    Sources *sources;
    StringPool *strings;
    GHashTable *files; /* from a canonical path to its Header */
    GHashTable *units; /* from the bytes of a unit's DIE to an array of Headers */
};

static void definitions_free(void *data)
{
    for (Definition *definition = data, *earlier; definition; definition = earlier) {
        earlier = definition->earlier;
        g_clear_pointer(&definition->macro.parameters, g_ptr_array_unref);
        g_clear_pointer(&definition->macro.body, g_ptr_array_unref);
        g_free(definition);
    }
}

static void header_free(void *data)
{
    Header *header = data;
    g_clear_pointer(&header->neighbours, g_ptr_array_unref);
    g_ptr_array_unref(header->includes);
    g_hash_table_unref(header->definitions);
    g_free(header->folder);
    g_free(header);
}

Headers *headers_new(Sources *sources, StringPool *strings)
{
    Headers headers = {sources, strings,
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, header_free),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    return g_memdup2(&headers, sizeof headers);
}

void headers_free(Headers *headers)
{
    g_hash_table_unref(headers->units);
    g_hash_table_unref(headers->files);
    g_free(headers);
}

static const char *past_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* What follows a directive, or NULL if the line is something else. */
static const char *after_directive(const char *line, const char *directive)
{
    line = past_blanks(line);
    if (*line != '#' || !g_str_has_prefix(line = past_blanks(line + 1), directive))
        return NULL;
    return past_blanks(line + strlen(directive));
}

static void scan_line(Header *header, guint line)
{
    const char *name = after_directive(header->lines->pdata[line], "define");
    if (name) {
        char *key = g_strndup(name, word_length(name));
        g_autofree void *old_key = NULL;
        void *earlier = NULL;
        g_hash_table_steal_extended(header->definitions, key, &old_key, &earlier);
        Definition definition = {line, .earlier = earlier};
        g_hash_table_insert(header->definitions, key, g_memdup2(&definition, sizeof definition));
    } else if ((name = after_directive(header->lines->pdata[line], "include")) && *name == '"' &&
               header->includes->len < MOST_FILES) {
        g_ptr_array_add(header->includes, g_strndup(name + 1, strcspn(name + 1, "\"")));
    }
}

static Header *header_at(Headers *headers, const char *path)
{
    g_autofree char *canonical = g_canonicalize_filename(path, "/");
    Header *header = g_hash_table_lookup(headers->files, canonical);
    if (header)
        return header;
    header = g_new(Header, 1);
    *header = (Header){g_path_get_dirname(path), sources_local_lines(headers->sources, path),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, definitions_free),
                       g_ptr_array_new_with_free_func(g_free)};
    for (guint line = 0; header->lines && line < header->lines->len; line++)
        scan_line(header, line);
    g_hash_table_insert(headers->files, g_steal_pointer(&canonical), header);
    return header;
}

static bool add_header(GPtrArray *files, Header *header)
{
    if (header->lines && files->len < MOST_FILES && !g_ptr_array_find(files, header, NULL))
        g_ptr_array_add(files, header);
    return header->lines;
}

static bool add_included(Headers *headers, GPtrArray *files, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return add_header(files, header_at(headers, path));
}

static void add_neighbours(Headers *headers, GPtrArray *files, Header *header)
{
    if (!header->neighbours) {
        header->neighbours = g_ptr_array_new();
        for (guint i = 0; i < header->includes->len; i++)
            add_included(headers, header->neighbours, header->folder, header->includes->pdata[i]);
    }
    for (guint i = 0; i < header->neighbours->len; i++)
        add_header(files, header->neighbours->pdata[i]);
}

/* DWARF does not give the include path, but the folders of the other files are likely on it. */
static void add_from_folders(Headers *headers, GPtrArray *files, const Header *source)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < files->len && folders->len < MOST_FOLDERS; i++) {
        char *folder = ((Header *)files->pdata[i])->folder;
        if (!g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
            g_ptr_array_add(folders, folder);
    }
    for (guint i = 0; i < source->includes->len; i++)
        for (guint f = 0; f < folders->len; f++)
            if (add_included(headers, files, folders->pdata[f], source->includes->pdata[i]))
                break;
}

const GPtrArray *headers_of_unit(Headers *headers, DebugInfo *info, uint64_t address)
{
    Dwarf_Die unit = {0};
    debug_info_unit_at(info, address, &unit);
    GPtrArray *files = g_hash_table_lookup(headers->units, unit.addr);
    if (files)
        return files;
    g_hash_table_insert(headers->units, unit.addr, files = g_ptr_array_new());
    const char *path;
    for (size_t i = 0; i < MOST_FILES && (path = debug_info_nth_file(info, address, i)); i++)
        add_header(files, header_at(headers, path));
    /* A header that has only macros is in no line table. */
    if (files->len > 0)
        add_from_folders(headers, files, files->pdata[0]);
    for (guint i = 0; i < files->len; i++)
        add_neighbours(headers, files, files->pdata[i]);
    return files;
}

static char *joined_lines(const GPtrArray *lines, guint first)
{
    GString *text = g_string_new(NULL);
    for (guint i = first; i < lines->len && text->len < LONGEST_MACRO; i++) {
        const char *line = lines->pdata[i];
        g_string_append_len(text, line, (gssize)strnlen(line, LONGEST_MACRO));
        if (!g_str_has_suffix(line, "\\"))
            break;
    }
    return g_string_free(text, FALSE);
}

static Macro read_macro(Headers *headers, const Header *header, guint line)
{
    g_autofree char *text = joined_lines(header->lines, line);
    const char *name = after_directive(text, "define") ?: "", *body = name + word_length(name);
    Macro macro = {.body = g_ptr_array_new()};
    if (*body == '(') {
        g_autofree char *list = g_strndup(body + 1, strcspn(body + 1, ")"));
        body += 1 + strlen(list);
        body += *body == ')';
        macro.parameters = g_ptr_array_new();
        tokens_append(macro.parameters, headers->strings, g_strdelimit(list, ",", ' '));
    }
    tokens_append(macro.body, headers->strings, body);
    return macro;
}

static bool are_same_tokens(const GPtrArray *a, const GPtrArray *b)
{
    if (!a || !b || a->len != b->len)
        return a == b;
    return a->len == 0 || memcmp(a->pdata, b->pdata, a->len * sizeof *a->pdata) == 0;
}

static gboolean is_same_macro(const void *left, const void *right)
{
    const Macro *a = left, *b = right;
    return are_same_tokens(a->parameters, b->parameters) && are_same_tokens(a->body, b->body);
}

void headers_find(Headers *headers, const GPtrArray *files, const char *name, GPtrArray *macros)
{
    int left = MOST_DEFINITIONS;
    for (guint i = 0; i < files->len; i++) {
        const Header *header = files->pdata[i];
        for (Definition *definition = g_hash_table_lookup(header->definitions, name);
             definition && left-- > 0; definition = definition->earlier) {
            if (!definition->macro.body)
                definition->macro = read_macro(headers, header, definition->line);
            if (!g_ptr_array_find_with_equal_func(macros, &definition->macro, is_same_macro, NULL))
                g_ptr_array_add(macros, &definition->macro);
        }
    }
}
