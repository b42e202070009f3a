/* The names of the constants that functions are called with. */
#include "fields/fields.h"

#include "image/dwarf/die.h"
#include "image/elf_image.h"

#include <dwarf.h>

static const char *enumerator_of(Dwarf_Die *parameter, int64_t value)
{
    Dwarf_Die declared, type;
    if (!die_follow(parameter, DW_AT_type, &declared) || !die_peel_type(&declared, &type) ||
        dwarf_tag(&type) != DW_TAG_enumeration_type)
        return NULL;
    FOR_EACH_CHILD(enumerator, &type)
        if (die_number(&enumerator, DW_AT_const_value, ~(Dwarf_Word)value) == (Dwarf_Word)value)
            return die_name(&enumerator);
    return NULL;
}

const char *image_argument_enumerator(Image *image, const Symbol *function, unsigned index,
                                      int64_t value)
{
    DebugInfo *info = image_debug_info(image);
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    if (info)
        debug_info_scopes_at(info, function->address, scopes);
    if (!scopes->len)
        return NULL;
    FOR_EACH_CHILD(parameter, &g_array_index(scopes, Dwarf_Die, 0))
        if (dwarf_tag(&parameter) == DW_TAG_formal_parameter && index-- == 0)
            return enumerator_of(&parameter, value);
    return NULL;
}
