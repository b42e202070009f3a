#include "fields/stored.h"

#include "fields/naming.h"

Field *stored_field(const Image *image, uint64_t address)
{
    const Fact *fact = fact_at(image_facts(image, FACT_FIELD), address);
    if (!fact)
        return NULL;
    size_t count;
    const Fact *list = fact_list_at(image_facts(image, FACT_HOLDER), address, &count);
    Field *field = g_malloc(sizeof *field + count * sizeof(Holder));
    Holder *holders = (Holder *)(field + 1);
    *field = (Field){fact->name, fact->context, fact->number, fact->text, holders, count};
    const Fact *plain = fact_at(image_facts(image, FACT_PLAIN), address);
    field->plain_name = plain ? plain->name : NULL;
    field->is_in_variable = plain && plain->number;
    for (size_t i = 0; i < count; i++)
        holders[i] = (Holder){list[i].context ?: "", list[i].size, list[i].number};
    return field;
}

GPtrArray *stored_types(const Image *image, const char *name)
{
    GArray *types = image_facts(image, FACT_TYPE);
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < types->len; i++) {
        Fact *type = &g_array_index(types, Fact, i);
        if (type->context && type->name && type_name_matches(type->name, name))
            g_ptr_array_add(found, type);
    }
    return found;
}

const Fact *stored_holder(const Image *image, const Holder *holder)
{
    const GArray *types = image_facts(image, FACT_TYPE);
    for (guint i = 0; i < types->len; i++) {
        const Fact *type = &g_array_index(types, Fact, i);
        if (type->size == holder->size && g_strcmp0(type->context, holder->type) == 0)
            return type;
    }
    return NULL;
}

static bool belongs_to(const Fact *fact, const Fact *type)
{
    return fact->context == type->context && fact->number == type->size && fact->name;
}

/* Packs that were added up repeat their facts. */
static GArray *stored_members(const Image *image, const Fact *type)
{
    const GArray *facts = image_facts(image, FACT_TYPE_MEMBER);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (guint i = 0; i < facts->len; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        if (belongs_to(fact, type) && g_hash_table_add(seen, (void *)fact->name))
            g_array_append_vals(members,
                                &(Member){fact->name, fact->text, fact->address, fact->size}, 1);
    }
    return members;
}

TypeLayout *stored_layout(const Image *image, StringPool *strings, const Fact *type)
{
    const GArray *facts = image_facts(image, FACT_EMBEDDED);
    g_autoptr(GArray) members = stored_members(image, type);
    g_autoptr(GArray) embedded = g_array_new(FALSE, FALSE, sizeof(Holder));
    for (guint i = 0; i < facts->len; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        if (belongs_to(fact, type))
            g_array_append_vals(embedded, &(Holder){fact->name, fact->size, fact->address}, 1);
    }
    return layout_new(strings, type->context, type->size, members, embedded);
}

void stored_type_names(const Image *image, GPtrArray *names)
{
    const GArray *types = image_facts(image, FACT_TYPE);
    for (guint i = 0; i < types->len; i++)
        if (g_array_index(types, Fact, i).name)
            g_ptr_array_add(names, (char *)g_array_index(types, Fact, i).name);
}

char *stored_variable_member(const Image *image, uint64_t address)
{
    const Fact *fact = fact_at(image_facts(image, FACT_MEMBER), address);
    return fact ? g_strdup(fact->name) : NULL;
}

const char *stored_argument(const Image *image, uint64_t address, int32_t offset)
{
    GArray *arguments = image_facts(image, FACT_ARGUMENT);
    const Fact *fact = arguments ? fact_at(arguments, address) : NULL;
    return fact && fact->number == (uint32_t)offset ? fact->name : NULL;
}
