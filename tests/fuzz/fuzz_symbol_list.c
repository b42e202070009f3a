/* The parsers of kallsyms and of perf maps. */
#include "fuzz.h"

#include "image/symbols/symbol_list.h"

static void check(const Backing *backing)
{
    SymbolTable *table = backing->functions;
    for (size_t i = 0; i < symbol_table_count(table); i++) {
        const Symbol *symbol = symbol_table_nth(table, i);
        g_assert_true(i == 0 || symbol_table_nth(table, i - 1)->address < symbol->address);
        g_assert_true(*symbol->name);
        g_assert_true(symbol_table_at(table, symbol->address) == symbol);
        g_assert_true(symbol_table_other_part(table, symbol) != symbol);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Kallsyms *list = kallsyms_parse(g_strndup((const char *)bytes, size));
    if (list)
        check(kallsyms_backing(list, NULL));
    if (list && kallsyms_module_start(list, "disk"))
        check(kallsyms_backing(list, "disk"));
    kallsyms_free(list);
    Backing *map = perf_map_parse(g_strndup((const char *)bytes, size));
    check(map);
    backing_free(map);
    return 0;
}
