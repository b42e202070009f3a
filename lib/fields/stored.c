#include "fields/stored.h"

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
    for (size_t i = 0; i < count; i++)
        holders[i] = (Holder){list[i].context ?: "", list[i].size, list[i].number};
    return field;
}

const Fact *stored_type(const Image *image, const char *name)
{
    const GArray *types = image_facts(image, FACT_TYPE);
    for (guint i = 0; i < types->len; i++) {
        const Fact *type = &g_array_index(types, Fact, i);
        if (type->context && g_strcmp0(type->name, name) == 0)
            return type;
    }
    return NULL;
}

TypeLayout *stored_layout(const Image *image, const Fact *type)
{
    const GArray *facts = image_facts(image, FACT_TYPE_MEMBER);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (guint i = 0; i < facts->len; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        if (fact->context == type->context && fact->number == type->size && fact->name &&
            g_hash_table_add(seen, (void *)fact->name))
            g_array_append_vals(members,
                                &(Member){fact->name, fact->text, fact->address, fact->size}, 1);
    }
    TypeLayout *layout = g_malloc(sizeof *layout + members->len * sizeof(Member));
    Member *copies = (Member *)(layout + 1);
    *layout = (TypeLayout){type->context, type->size, copies, members->len};
    for (guint i = 0; i < members->len; i++)
        copies[i] = g_array_index(members, Member, i);
    return layout;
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
