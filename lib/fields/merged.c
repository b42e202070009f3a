#include "fields/merged.h"

#include "image/backing.h"

typedef struct {
    Mention mention;
    uint32_t first, end; /* the lines of its statement */
} CastLine;

struct CastLines {
    Catalog *catalog;
    GHashTable *functions; /* from the bytes of a function's DIE to its CastLines, or to NULL */
};

static void list_free(void *list)
{
    if (list)
        g_array_unref(list);
}

CastLines *cast_lines_new(Catalog *catalog)
{
    CastLines lines = {catalog, g_hash_table_new_full(NULL, NULL, NULL, list_free)};
    return g_memdup2(&lines, sizeof lines);
}

void cast_lines_free(CastLines *lines)
{
    g_hash_table_unref(lines->functions);
    g_free(lines);
}

static void add_casts(GArray *list, const Mentions *mentions, uint32_t first, uint32_t end)
{
    for (guint i = 0; i < mentions_count(mentions); i++) {
        const Mention *mention = mentions_nth(mentions, i);
        if (mention->is_cast && mention->member && !mention->is_address)
            g_array_append_vals(list, &(CastLine){*mention, first, end}, 1);
    }
}

/* NULL if the function's text cannot be found. */
static GArray *read_casts(Image *image, Scope *scope, uint64_t address)
{
    Dwarf_Die *function = (Dwarf_Die *)scope->blocks->data;
    SourceLine line = {debug_info_declared_file(image_debug_info(image), function),
                       (uint32_t)die_number(function, DW_AT_decl_line, 0)};
    /* clang's DWARF 5 may name no file for the unit's own. */
    line.file = line.file ?: image_line_at(image, address).file;
    uint32_t end = expander_end_of_body(image_expander(image), line, image->diagnostics);
    if (!end)
        return NULL;
    GArray *list = g_array_new(FALSE, FALSE, sizeof(CastLine));
    while (line.line < end) {
        uint32_t first = line.line;
        g_autoptr(GPtrArray) tokens =
            expander_take(image_expander(image), address, &line, image->diagnostics);
        g_auto(Mentions) mentions = mentions_in(scope, tokens);
        add_casts(list, &mentions, first, line.line);
    }
    return list;
}

static const GArray *casts_around(CastLines *lines, Image *image, uint64_t address)
{
    g_auto(Scope) scope;
    scope_init(&scope, lines->catalog, image, address);
    if (scope.blocks->len == 0)
        return NULL;
    g_array_set_size(scope.blocks, 1);
    void *key = ((Dwarf_Die *)scope.blocks->data)->addr, *list;
    if (!g_hash_table_lookup_extended(lines->functions, key, NULL, &list))
        g_hash_table_insert(lines->functions, key, list = read_casts(image, &scope, address));
    return list;
}

/* With another pointer than the cast's, the displacement may be anything. */
static bool has_own_access(Image *image, const Body *body, uint32_t index, const CastLine *other,
                           bool has_same_pointer)
{
    const Instruction *own = body_instruction(body, index);
    const char *file = image_line_at(image, own->address).file;
    for (uint32_t i = 0; i < body->count; i++) {
        const Instruction *instruction = body_instruction(body, i);
        if (!instruction_accesses_memory(instruction) ||
            instruction->memory.size != own->memory.size ||
            (has_same_pointer && instruction->memory.displacement != own->memory.displacement))
            continue;
        SourceLine line = image_line_at(image, instruction->address);
        if (line.line >= other->first && line.line < other->end && g_strcmp0(line.file, file) == 0)
            return true;
    }
    return false;
}

bool cast_may_be_merged(CastLines *lines, Image *image, const Body *body, uint32_t index,
                        const Cast *cast)
{
    enum { MOST_RIVALS = 64 };
    const GArray *list = casts_around(lines, image, body_instruction(body, index)->address);
    const Mention *own = &cast->mention;
    int rivals = 0;
    for (guint i = 0; list && i < list->len; i++) {
        const CastLine *other = &g_array_index(list, CastLine, i);
        if (other->mention.offset != own->offset || other->mention.size != own->size ||
            other->mention.member->bits || mentions_agree(&other->mention, own))
            continue;
        bool has_same_pointer = own->variable && other->mention.variable == own->variable;
        if (++rivals > MOST_RIVALS || !has_own_access(image, body, index, other, has_same_pointer))
            return true;
    }
    return !list;
}
