#include "image/dwarf/die.h"

#include <dwarf.h>

/* Damaged references can form a circle. */
enum { LONGEST_CHAIN = 64 };

static bool follow(Dwarf_Attribute *reference, Dwarf_Die *result)
{
    /* The older GNU form means the same, and has the size of the unit's offsets. */
    uint8_t offset_size;
    if (reference && (reference->form == DW_FORM_ref_sup4 || reference->form == DW_FORM_ref_sup8)) {
        if (!dwarf_cu_die(reference->cu, &(Dwarf_Die){0}, NULL, NULL, NULL, &offset_size, NULL,
                          NULL) ||
            offset_size != (reference->form == DW_FORM_ref_sup4 ? 4 : 8))
            return false;
        reference->form = DW_FORM_GNU_ref_alt;
    }
    return dwarf_formref_die(reference, result);
}

Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *result)
{
    Dwarf_Die origin;
    for (int i = 0; die && i < LONGEST_CHAIN; i++, die = &origin) {
        if (dwarf_attr(die, name, result))
            return result;
        if (!follow(dwarf_attr(die, DW_AT_abstract_origin, result)
                        ?: dwarf_attr(die, DW_AT_specification, result),
                    &origin))
            break;
    }
    return NULL;
}

bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result)
{
    return follow(die_attribute(die, name, &(Dwarf_Attribute){0}), result);
}

const char *die_text(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(die_attribute(die, name, &(Dwarf_Attribute){0}));
}

const char *die_name(Dwarf_Die *die)
{
    return die_text(die, DW_AT_name);
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Word number;
    Dwarf_Attribute attribute;
    return dwarf_formudata(die_attribute(die, name, &attribute), &number) == 0 ? number : otherwise;
}

bool die_peel_type(Dwarf_Die *die, Dwarf_Die *result)
{
    *result = *die;
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        int tag = dwarf_tag(result);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type)
            return true;
        if (!die_follow(result, DW_AT_type, result))
            break;
    }
    return false;
}

bool die_is_c(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}
