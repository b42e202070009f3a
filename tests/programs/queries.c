/*
 * queries BINARY FUNCTION...: asks about each function through new Images on one store, and prints
 * all that came of the last.
 */
#include "fields/fields.h"
#include "image/images.h"

#include <stdio.h>

static void describe_function(Image *image, const char *name, GString *answer)
{
    const Symbol *symbol;
    for (size_t i = 0; (symbol = image_nth_symbol(image, i)) && strcmp(symbol->name, name) != 0;)
        i++;
    const Function *function = image_function(image, symbol);
    for (uint32_t i = 0; i < function->count; i++) {
        const Field *field = image_field_at(image, symbol, function_instruction(function, i));
        if (field)
            g_string_append_printf(answer, "field %s\n", field->name ?: "without a name");
    }
}

static void ask(ImageStore *store, const Profile *profile, ModuleId module, const char *function,
                GString *answer)
{
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Images) images = images_new(store, profile, diagnostics);
    describe_function(images_get(images, module), function, answer);
    for (size_t i = 0; i < diagnostics_count(diagnostics); i++)
        g_string_append_printf(answer, "%s\n", diagnostics_at(diagnostics, i)->text);
}

int main(int count, char **arguments)
{
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    g_autoptr(Profile) profile = profile_new(0);
    ModuleId module = profile_add_module(profile, &(Module){MODULE_FILE, "program", arguments[1]});
    g_autoptr(GString) answer = g_string_new(NULL);
    for (int i = 2; i < count; i++)
        ask(store, profile, module, arguments[i], g_string_truncate(answer, 0));
    return fputs(answer->str, stdout) < 0;
}
