#include "unit.h"

#include "image/elf_image.h"
#include "image/symbols/demangle.h"
#include "image/symbols/symbol_list.h"

#include <link.h>

static const char *name_at(SymbolTable *table, uint64_t address)
{
    const Symbol *symbol = symbol_table_at(table, address);
    return symbol ? symbol->name : "nothing";
}

static SymbolTable *table_of(const SymbolEntry *entries, const AddressRange *frames,
                             size_t frame_count)
{
    SymbolTable *table = symbol_table_new(ALIAS_BEST);
    for (; entries->name; entries++)
        symbol_table_add(table, entries);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(AddressRange));
    symbol_table_finish(table, g_array_append_vals(ranges, frames, frame_count));
    return table;
}

static void unnamed_code_is_not_given_to_its_neighbour(UNUSED_STATE)
{
    const SymbolEntry entries[] = {
        {0x100, 0x10, .name = "sized"},
        {0x104, 0, 0x1000, "label"},
        {0x200, 0, 0x1000, "sizeless"},
        {0x300, 0, 0x310, "last_of_its_section"},
        {0},
    };
    const AddressRange frames[] = {{0x100, 0x110}, {0x120, 0x140}, {0x200, 0x208}, {0x210, 0x220}};
    g_autoptr(SymbolTable) table = table_of(entries, frames, G_N_ELEMENTS(frames));
    const struct {
        uint64_t address;
        const char *name;
    } expected[] = {
        {0xff, "nothing"},   {0x105, "sized"},   {0x110, "nothing"}, {0x13f, "0x120"},
        {0x207, "sizeless"}, {0x208, "nothing"}, {0x210, "0x210"},   {0x30f, "last_of_its_section"},
        {0x310, "nothing"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_string_equal(name_at(table, expected[i].address), expected[i].name);
}

static void the_innermost_symbol_holds_an_address(UNUSED_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        SymbolEntry entries[21] = {0};
        for (int i = 0; i < 20; i++) /* in falling order */
            entries[i] = (SymbolEntry){200 - 10 * i, g_rand_int_range(random, 1, 40), .name = "f"};
        g_autoptr(SymbolTable) table = table_of(entries, NULL, 0);
        for (uint64_t address = 0; address < 250; address++) {
            const SymbolEntry *holder = entries;
            while (holder->name && address - holder->address >= holder->size)
                holder++;
            const Symbol *found = symbol_table_at(table, address);
            assert_int_equal(found ? found->address : 0, holder->address);
        }
    }
}

static void cold_parts_pair_within_their_source_file(UNUSED_STATE)
{
    const SymbolEntry entries[] = {
        {0x10, 8, .name = "twin.cold", .unit = 2},     {0x20, 8, .name = "twin.cold", .unit = 3},
        {0x30, 8, .name = "shared.cold.1", .unit = 2}, {0x100, 8, .name = "twin", .unit = 3},
        {0x200, 8, .name = "twin", .unit = 2},         {0x300, 8, .name = "shared"},
        {0x400, 8, .name = "twin.colder", .unit = 2},  {0},
    };
    g_autoptr(SymbolTable) table = table_of(entries, NULL, 0);
    const uint64_t pairs[][2] = {{0x10, 0x200}, {0x100, 0x20}, {0x300, 0x30}, {0x400, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const Symbol *other = symbol_table_other_part(table, symbol_table_at(table, pairs[i][0]));
        assert_int_equal(other ? other->address : 0, pairs[i][1]);
    }
}

static void names_are_demangled_without_parameters(UNUSED_STATE)
{
    const char *const names[][2] = {
        {"_ZN4geom5Shape4areaEid", "geom::Shape::area"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_Znwm@plt", "operator new@plt"},
        {"_ZN4demo4spin17h0123456789abcdefE", "demo::spin"},
        {"_RNvCs1234_4demo4spin", "demo::spin"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *plain = demangle(names[i][0]);
        assert_string_equal(plain, names[i][1]);
    }
    assert_null(demangle("main"));
    assert_null(demangle("_Z9short"));
}

static void a_name_that_expands_without_end_stays_mangled(UNUSED_STATE)
{
    /* Each argument is a pair of the one before it. */
    g_autoptr(GString) name = g_string_new("_Z1fI1pIiiE");
    for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++) {
        g_string_append_printf(name, "S0_IS%c_S%c_E", *id, *id);
        if (*id == '1') {
            g_autofree char *short_one = g_strconcat(name->str, "Evv", NULL);
            g_autofree char *plain = demangle(short_one);
            assert_string_equal(plain, "f<p<int, int>, p<p<int, int>, p<int, int> > >");
        }
    }
    assert_null(demangle(g_string_append(name, "Evv")->str));
}

static void kallsyms_keeps_modules_and_data_apart(UNUSED_STATE)
{
    Kallsyms *list = kallsyms_parse(g_strdup("1000 T _text\n1000 t first\n1040 W second\n"
                                             "9000 D counter\nnot a line\n"
                                             "1020 t disk_read\t[disk]"));
    Backing *kernel = kallsyms_backing(list, NULL);
    assert_string_equal(name_at(kernel->functions, 0x1030), "first");
    assert_string_equal(name_at(kernel->functions, 0x10000000), "nothing");
    assert_string_equal(name_at(kernel->variables, 0x9004), "counter");
    assert_string_equal(name_at(kallsyms_backing(list, "disk")->functions, 0x1030), "disk_read");
    uint64_t anchor;
    assert_true(kallsyms_address(list, "_text", &anchor));
    assert_int_equal(anchor, 0x1000);
    kallsyms_free(list);
    assert_null(kallsyms_parse(g_strdup("0000000000000000 T _text\n0000000000000000 t first\n")));
}

/* A profile of one module, and its image. */
typedef struct {
    Profile *profile;
    ImageStore *store;
    Images *images;
    ModuleId module;
} Scene;

static Scene scene_of(const Module *module)
{
    Scene scene = {profile_new(0), image_store_new(&(ImageSearch){0}, NULL)};
    scene.images = images_new(scene.store, scene.profile, scene.profile->diagnostics);
    scene.module = profile_add_module(scene.profile, module);
    return scene;
}

static void scene_clear(Scene *scene)
{
    images_free(scene->images);
    image_store_free(scene->store);
    profile_free(scene->profile);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

static void a_listing_is_sorted_and_its_gaps_are_filled(UNUSED_STATE)
{
    g_auto(Scene) scene = scene_of(&(Module){.kind = MODULE_LINKED});
    Snapshot *listing = profile_snapshot(scene.profile, scene.module);
    const InstructionText instructions[] = {
        {0x104, "test %rbx,%rbx", true},
        {0x100, "mov (%rax),%rbx"},
        {0x104, "test %rbx,%rbx"},
        {0x120, "retq", true},
        {0x80, "nop"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(instructions); i++)
        snapshot_add(listing, FACT_INSTRUCTION,
                     (Fact){instructions[i].address, 1, .text = instructions[i].text,
                            .number = instructions[i].after_gap});
    snapshot_add(listing, FACT_FUNCTION, (Fact){0x100, .name = "walk"});
    snapshot_add(listing, FACT_LINE, (Fact){0x100, 1, .text = "node = *link;"});
    snapshot_add(listing, FACT_LINE, (Fact){0x100, 1, .context = "walk.c", .number = 7});

    Image *image = images_get(scene.images, scene.module);
    assert_int_equal(image_status(image), IMAGE_LISTED);
    assert_int_equal(image_machine(image), MACHINE_X86_64);
    assert_true(image_symbol_at(image, 0x80)->is_unnamed);
    assert_null(image_symbol_at(image, 0x130));
    const Function *walk = image_function(image, image_symbol_at(image, 0x120));
    assert_int_equal(walk->count, 3);
    assert_false(function_instruction(walk, 1)->after_gap);
    assert_true(function_instruction(walk, 2)->after_gap);
    assert_int_equal(image_line_at(image, 0x100).line, 7);
    assert_string_equal(image_source_at(image, 0x100), "node = *link;");
    assert_null(image_source_at(image, 0x104));
}

static void listed_power_code_is_read_in_either_byte_order(UNUSED_STATE)
{
    for (int big = 0; big <= 1; big++) {
        g_auto(Scene) scene = scene_of(&(Module){.kind = MODULE_LINKED});
        scene.profile->origin.cpu = "ppc64/power8";
        uint32_t words[] = {0xe8630008, 0x38630001, 0x7c641b78, 0x4e800020}; /* ld addi mr blr */
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            words[i] = big ? GUINT32_TO_BE(words[i]) : GUINT32_TO_LE(words[i]);
        Snapshot *listing = profile_snapshot(scene.profile, scene.module);
        snapshot_add(listing, FACT_FUNCTION, (Fact){0x1000, .name = "next"});
        snapshot_add_code(listing, 0x1000, (uint8_t *)words, sizeof words);
        Image *image = images_get(scene.images, scene.module);
        const Function *next = image_function(image, image_symbol_at(image, 0x100c));
        assert_int_equal(function_instruction(next, 0)->kind, KIND_LOAD);
        assert_int_equal(function_flow(next, 3), FLOW_RETURN);
    }
}

static void listed_x86_code_shows_its_mode(UNUSED_STATE)
{
    const char *const prologues[] = {
        [MACHINE_X86_64] = "\x55\x48\x89\xe5\x5d\xc3",
        [MACHINE_I386] = "\x55\x89\xe5\x5d\xc3",
    };
    for (Machine machine = MACHINE_X86_64; machine <= MACHINE_I386; machine++) {
        g_auto(Scene) scene = scene_of(&(Module){.kind = MODULE_LINKED});
        scene.profile->origin.cpu = "i386/core_2";
        snapshot_add_code(profile_snapshot(scene.profile, scene.module), 0x1000,
                          (const uint8_t *)prologues[machine], strlen(prologues[machine]));
        assert_int_equal(image_machine(images_get(scene.images, scene.module)), machine);
    }
}

static int find_load_bias(struct dl_phdr_info *program, G_GNUC_UNUSED size_t size, void *bias)
{
    *(uint64_t *)bias = program->dlpi_addr;
    return 1;
}

static uint64_t link_address(const void *pointer)
{
    uint64_t bias = 0;
    dl_iterate_phdr(find_load_bias, &bias);
    return (uintptr_t)pointer - bias;
}

static __attribute__((noinline)) uint64_t own_return_address(void)
{
    return link_address(__builtin_return_address(0));
}

static void this_program_knows_its_own_code_and_data(UNUSED_STATE)
{
    static char zeroes[1 << 16];
    g_auto(Scene) scene = scene_of(&(Module){.kind = MODULE_FILE, .path = "/proc/self/exe"});
    Image *image = images_get(scene.images, scene.module);
    uint64_t address = own_return_address();
    assert_int_equal(image_line_at(image, address - 1).line, __LINE__ - 1);
    assert_string_equal(image_symbol_at(image, address)->name, __func__);
    assert_string_equal(image_callee_before(image, address)->name, "own_return_address");
    const Function *function = image_function(image, image_symbol_at(image, address));
    g_autofree char *call =
        image_format_instruction(image, function_instruction_at(function, address - 1), SYNTAX_ATT);
    assert_true(g_str_has_suffix(call, " <own_return_address>"));
    uint64_t last = link_address(&zeroes[sizeof zeroes - 1]);
    assert_true(image_segment_holds(image, last));
    assert_non_null(strstr(image_variable_at(image, last)->name, "zeroes"));
}

int main(void)
{
    g_unsetenv("DEBUGINFOD_URLS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unnamed_code_is_not_given_to_its_neighbour),
        cmocka_unit_test(the_innermost_symbol_holds_an_address),
        cmocka_unit_test(cold_parts_pair_within_their_source_file),
        cmocka_unit_test(names_are_demangled_without_parameters),
        cmocka_unit_test(a_name_that_expands_without_end_stays_mangled),
        cmocka_unit_test(kallsyms_keeps_modules_and_data_apart),
        cmocka_unit_test(a_listing_is_sorted_and_its_gaps_are_filled),
        cmocka_unit_test(listed_power_code_is_read_in_either_byte_order),
        cmocka_unit_test(listed_x86_code_shows_its_mode),
        cmocka_unit_test(this_program_knows_its_own_code_and_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
