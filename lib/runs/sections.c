/*
 * Which pasted figures belong together. Each stands under a path of titles, such as "Large box",
 * "read-only", "master". The titles between two figures replace as many at the end of that path.
 * One heading in it may name the variant, and the rest of it is the figure's section.
 */
#include "runs/entries.h"

#include "runs/headings.h"
#include "runs/titles.h"

#include <string.h>

enum { DEEPEST_PATH = 16, NAME_PARTS = 2 };

typedef struct {
    const Title *titles[DEEPEST_PATH];
    size_t depth;
    size_t cut_at; /* the last line of a title that found no room, so that it still divides */
} Path;

typedef struct {
    const char *identity;          /* all its titles */
    const char *names[NAME_PARTS]; /* its last title, and its last two; or "" */
    size_t first;                  /* its entries follow each other, from this one */
    size_t end;
} Section;

static void path_replace_end(Path *path, const Title *titles, size_t count)
{
    size_t kept = MIN(count, DEEPEST_PATH);
    if (kept < count)
        path->cut_at = titles[count - kept - 1].line + 1;
    path->depth -= MIN(path->depth, kept);
    for (size_t i = count - kept; i < count; i++)
        path->titles[path->depth++] = &titles[i];
}

static Path *paths_of(const Entries *entries, const GArray *titles)
{
    const Title *all = (const Title *)(void *)titles->data;
    Path *paths = g_new(Path, entries->entries->len), path = {0};
    for (size_t i = 0, next = 0; i < entries->entries->len; i++) {
        size_t first = next;
        while (next < titles->len && all[next].line < entry_at(entries, i)->line)
            next++;
        if (next > first)
            path_replace_end(&path, all + first, next - first);
        paths[i] = path;
    }
    return paths;
}

/* The last heading with a name, or the one before it. NULL if there is none. */
static const Title *heading_in(const Path *path, bool is_outer)
{
    for (size_t i = path->depth; i-- > 0;) {
        if (path->titles[i]->kind != TITLE_HEADING || !*path->titles[i]->label.name)
            continue;
        if (!is_outer)
            return path->titles[i];
        is_outer = false;
    }
    return NULL;
}

/* The inner headings name the variants, unless only the outer ones have a word such as "master". */
static bool variants_are_outer(const Path *paths, size_t count)
{
    bool has_baseline = false, varies = false;
    for (size_t i = 0; i < count; i++) {
        const Title *inner = heading_in(&paths[i], false), *outer = heading_in(&paths[i], true);
        if (!outer || names_baseline(inner->label.name))
            return false;
        has_baseline |= names_baseline(outer->label.name);
        varies |= outer->label.name != heading_in(&paths[0], true)->label.name;
    }
    return has_baseline && varies;
}

static Section section_of(StringPool *strings, const Path *path, const Title *variant)
{
    g_autoptr(GString) identity = g_string_new(NULL);
    g_string_printf(identity, "%zu\n", path->cut_at);
    Section section = {.names = {"", ""}};
    for (size_t i = 0; i < path->depth; i++) {
        const char *name = path->titles[i]->label.name, *before = section.names[0];
        if (path->titles[i] == variant || !*name)
            continue;
        g_string_append_printf(identity, "%s\n", name);
        if (path->titles[i]->kind == TITLE_PROSE)
            continue;
        section.names[0] = name;
        section.names[1] = *before ? string_pool_printf(strings, "%s, %s", before, name) : name;
    }
    section.identity = string_pool_keep(strings, identity->str);
    return section;
}

static void extend_sections(GArray *list, Section section, size_t entry)
{
    if (!list->len || g_array_index(list, Section, list->len - 1).identity != section.identity) {
        section.first = entry;
        g_array_append_val(list, section);
    }
    g_array_index(list, Section, list->len - 1).end = entry + 1;
}

GArray *entries_find_sections(Entries *entries)
{
    g_autoptr(GArray) titles = titles_find(entries);
    g_autofree Path *paths = paths_of(entries, titles);
    bool is_outer = variants_are_outer(paths, entries->entries->len);
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(Section));
    for (size_t i = 0; i < entries->entries->len; i++) {
        Entry *entry = entry_at(entries, i);
        const Title *variant = entry->variant ? NULL : heading_in(&paths[i], is_outer);
        if (variant)
            entry->variant = variant->label.name;
        for (size_t at = paths[i].depth; at-- > 0 && isnan(entry->score.clients);)
            entry->score.clients = paths[i].titles[at]->label.clients;
        extend_sections(sections, section_of(entries->experiment->strings, &paths[i], variant), i);
    }
    return sections;
}

/* The cells that some entries fill, as variant, client count and setting. */
typedef struct {
    const Section *first;
    GHashTable *cells;
    const char *variant; /* any one of them */
    bool has_several_variants;
    const char *name;
} Case;

static Case *case_new(const Section *first)
{
    Case *group = g_new(Case, 1);
    *group = (Case){first, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return group;
}

static void case_free(Case *group)
{
    g_hash_table_unref(group->cells);
    g_free(group);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

static void case_add(Case *group, const Entries *entries, const Section *section)
{
    for (size_t i = section->first; i < section->end; i++) {
        const Entry *entry = entry_at(entries, i);
        if (entry->is_left_out)
            continue;
        g_hash_table_add(group->cells, g_strdup_printf("%p %g %p", entry->variant,
                                                       entry->score.clients, entry->setting));
        group->has_several_variants |= group->variant && group->variant != entry->variant;
        group->variant = entry->variant;
    }
}

/*
 * "With the patch:" only adds a variant to what came before. A section is another case if it
 * fills a cell again, or if it and the case before it are each a whole comparison.
 */
static bool continues(const Case *before, const Case *section)
{
    GHashTableIter cells;
    g_hash_table_iter_init(&cells, section->cells);
    for (void *cell; g_hash_table_iter_next(&cells, &cell, NULL);)
        if (g_hash_table_contains(before->cells, cell))
            return false;
    return !before->has_several_variants || !section->has_several_variants;
}

static bool try_names(const GPtrArray *cases, size_t parts)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    bool are_distinct = true;
    for (size_t i = 0; i < cases->len; i++) {
        Case *group = cases->pdata[i];
        group->name = group->first->names[parts - 1];
        are_distinct &= *group->name && g_hash_table_add(taken, (char *)group->name);
    }
    return are_distinct;
}

/* With as few titles as tell them apart, and failing that with their lines. */
static void name_cases(const GPtrArray *cases, const Entries *entries)
{
    if (cases->len == 1) {
        ((Case *)cases->pdata[0])->name = "";
        return;
    }
    for (size_t parts = 1; parts <= NAME_PARTS; parts++)
        if (try_names(cases, parts))
            return;
    for (size_t i = 0; i < cases->len; i++) {
        Case *group = cases->pdata[i];
        const char *title = group->first->names[0];
        group->name = string_pool_printf(
            entries->experiment->strings, "%s%sline %llu", title, *title ? ", " : "",
            line_number(entries, entry_at(entries, group->first->first)->line));
    }
}

void entries_assign_cases(Entries *entries, const GArray *sections)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    g_autoptr(GHashTable) by_identity = g_hash_table_new(NULL, NULL);
    Case *current = NULL;
    for (size_t i = 0; i < sections->len; i++) {
        const Section *section = &g_array_index(sections, Section, i);
        g_autoptr(Case) alone = case_new(section);
        case_add(alone, entries, section);
        if (!g_hash_table_size(alone->cells))
            continue;
        Case *known = g_hash_table_lookup(by_identity, section->identity);
        if (!known && !(current && continues(current, alone)))
            g_ptr_array_add(cases, known = case_new(section));
        current = known ?: current;
        case_add(current, entries, section);
        g_hash_table_insert(by_identity, (char *)section->identity, current);
    }
    name_cases(cases, entries);
    for (size_t i = 0; i < sections->len; i++) {
        const Section *section = &g_array_index(sections, Section, i);
        const Case *group = g_hash_table_lookup(by_identity, section->identity);
        for (size_t at = section->first; group && at < section->end; at++) {
            Entry *entry = entry_at(entries, at);
            entry->setting =
                string_pool_printf(entries->experiment->strings, "%s%s%s", group->name,
                                   *group->name && *entry->setting ? " " : "", entry->setting);
        }
    }
}
