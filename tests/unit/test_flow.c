/* Flow graphs. In the listings, line n is at 0x1000 + 4n. */
#include "unit.h"

#include "code/writers.h"
#include "function_checks.h"

/* Each instruction's predecessors, with a bar between instructions. */
static void assert_predecessors(const Function *function, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < function->count; i++) {
        Indexes before = function_predecessors(function, i);
        g_string_append(text, i ? "|" : "");
        for (uint32_t n = 0; n < before.count; n++)
            g_string_append_printf(text, "%s%u", n ? "," : "", indexes_at(before, n));
    }
    assert_string_equal(text->str, expected);
}

static void assert_listing(Machine machine, const char *listing, const char *expected)
{
    g_autoptr(Function) function = parse_checked(machine, listing);
    assert_predecessors(function, expected);
}

static void jumps_join_and_loop(UNUSED_STATE)
{
    assert_listing(MACHINE_X86_64, "je 1008 <f+0x8>\ncall 2000 <g>\njne 1000 <f>\nrepz ret",
                   "2|0|0,1|2");
    assert_listing(MACHINE_X86_64, "je 1004\nretq", "|0");
    assert_listing(MACHINE_X86_64, "↓ je 8\n← retq\n↑ jmp 0", "2|0|0");
    assert_listing(MACHINE_AARCH64, "tbz w0, #3, 1008 <f+0x8>\nret\nb.ne 1000 <f>  // b.any\nret",
                   "2|0|0|2");
    assert_listing(MACHINE_PPC64, "beqlr cr7\nbdnz 1000 <f>\nbne- cr7,1000\nblr", "1,2|0|1|2");
}

static void dead_padding_and_gaps_lead_nowhere(UNUSED_STATE)
{
    assert_listing(MACHINE_X86_64, "jmp 100c\nnopl (%rax)\nxchg %ax,%ax\nret", "|||0");
    assert_listing(MACHINE_X86_64, "inc %eax\nnop\nret", "|0|1");
    assert_listing(MACHINE_X86_64, "jmp 1008\n(bad)\nret", "||0");
    assert_listing(MACHINE_X86_64, "inc %eax\n\nret", "|");

    InstructionText far_apart[] = {{0x1000, "inc %eax"}, {0x1010, "ret"}};
    g_autoptr(Function) function = function_parse(MACHINE_X86_64, far_apart, 2);
    assert_true(function_instruction(function, 1)->after_gap);
}

static void a_table_ends_at_its_bound(UNUSED_STATE)
{
    static const char bytes[] = "\x83\xf8\x02"                 /* cmp $2, %eax */
                                "\x77\x12"                     /* ja to the last ret */
                                "\x48\x8d\x15\x0c\x00\x00\x00" /* lea table(%rip), %rdx */
                                "\x48\x63\x04\x82"             /* movslq (%rdx, %rax, 4), %rax */
                                "\x48\x01\xd0"                 /* add %rdx, %rax */
                                "\xff\xe0"                     /* jmp *%rax */
                                "\xc3\xc3\xc3"
                                "\xfd\xff\xff\xff"  /* the first ret */
                                "\xe8\x0f\x00\x00"  /* a cold part */
                                "\xfe\xff\xff\xff"  /* the second */
                                "\xff\xff\xff\xff"; /* not of this table */
    g_autoptr(Decoder) decoder = decoder_new();
    g_autoptr(Function) function = decode_checked(decoder, MACHINE_X86_64, false,
                                                  (Code){(const uint8_t *)bytes, sizeof bytes}, 24);
    assert_predecessors(function, "|0|1|2|3|4|5|5|1");
    uint32_t count;
    const Exit *exits = function_exits(function, &count);
    assert_int_equal(count, 1);
    assert_int_equal(exits->target, 0x2000);
    assert_int_equal(function_blind_jumps(function).count, 0);
    assert_int_equal(function_returns(function).count, 3);
}

static bool has_frame(Machine machine, const char *listing)
{
    g_autoptr(Function) function = parse_checked(machine, listing);
    return function->uses_frame_pointer;
}

static void a_frame_pointer_is_one_only_when_set_up_and_kept(UNUSED_STATE)
{
    assert_true(has_frame(MACHINE_X86_64, "push %rbp\nmov %rsp,%rbp\nleave\nret"));
    assert_true(has_frame(MACHINE_AARCH64, "mov x29, sp\nldp x29, x30, [sp], #16"));
    assert_true(has_frame(MACHINE_PPC64, "mr r31,r1\nld r31,-8(r1)"));
    assert_false(has_frame(MACHINE_X86_64, "push %rbp\nmov %rdi,%rbp\npop %rbp"));
    assert_false(has_frame(MACHINE_X86_64, "mov %rsp,%rbp\nmov 0x8(%rsp),%rbp"));
}

/* The writers before a listing's last line, nearest first, each with any register it stored. */
static void assert_writers(Machine machine, const char *listing, Storage storage, int64_t steps,
                           const char *expected)
{
    g_autoptr(Function) function = parse_checked(machine, listing);
    g_auto(WriterSearch) search;
    writer_search_init(&search, function, steps);
    writer_search_ask(&search, function->count - 1, storage);
    g_autoptr(GString) text = g_string_new(NULL);
    for (LastWrite writer; writer_search_next(&search, &writer);) {
        g_string_append_printf(text, "%s%u", text->len ? " " : "", writer.index);
        if (writer.stored != NO_REGISTER)
            g_string_append_printf(text, "=r%d", writer.stored);
    }
    assert_string_equal(text->str, expected);
}

static void a_register_has_a_writer_on_each_path(UNUSED_STATE)
{
    const char *fork = "xor %eax,%eax\nmov %rdi,%rax\nje 1010\nmov %rsi,%rax\nret";
    Storage rax = storage_register(0), rbx = storage_register(3);
    assert_writers(MACHINE_X86_64, fork, rax, 100, "3 1");
    assert_writers(MACHINE_X86_64, fork, rax, 2, "3");
    assert_writers(MACHINE_X86_64, fork, rbx, 100, "");
    assert_writers(MACHINE_X86_64, "mov %rdi,%rax\nnop\njne 1004\nret", rax, 100, "0");
    assert_writers(MACHINE_X86_64, "mov %rdi,%rax\ncall 2000\nret", rax, 100, "1");
    assert_writers(MACHINE_X86_64, "mov %rdi,%rbx\ncall 2000\nret", rbx, 100, "0");
    assert_writers(MACHINE_X86_64, "mov %rdi,%rax\n\nret", rax, 100, "");
}

static void a_slot_is_followed_while_its_base_stays(UNUSED_STATE)
{
    Storage slot = storage_slot(machine_facts(MACHINE_X86_64)->stack_pointer, 8);
    assert_writers(MACHINE_X86_64, "mov %rdi,0x8(%rsp)\nmov %rsi,0x10(%rsp)\ncall 2000\nret", slot,
                   100, "0=r5");
    assert_writers(MACHINE_X86_64, "mov %rdi,0x8(%rsp)\naddq $0x1,0x8(%rsp)\nret", slot, 100, "1");
    assert_writers(MACHINE_X86_64, "mov %rdi,0x8(%rsp)\npush %rbx\nret", slot, 100, "");
    slot = storage_slot(machine_facts(MACHINE_AARCH64)->stack_pointer, 24);
    assert_writers(MACHINE_AARCH64, "stp x1, x2, [sp, #16]\nret", slot, 100, "0=r2");
}

static bool ends_at_slot(const char *listing)
{
    g_autoptr(Function) function = parse_checked(MACHINE_X86_64, listing);
    return function_is_stack_slot(function,
                                  &function_instruction(function, function->count - 1)->memory);
}

static void a_stack_slot_is_a_fixed_place_in_the_frame(UNUSED_STATE)
{
    assert_true(ends_at_slot("mov 0x8(%rsp),%rax"));
    assert_true(ends_at_slot("mov %rsp,%rbp\nmov -0x8(%rbp),%rax"));
    assert_false(ends_at_slot("mov %rdi,%rbp\nmov -0x8(%rbp),%rax"));
    assert_false(ends_at_slot("mov 0x8(%rsp,%rcx,8),%rax"));
    assert_false(ends_at_slot("mov 0x8(%rip),%rax"));
}

static void random_bytes_give_a_sound_graph(UNUSED_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Decoder) decoder = decoder_new();
    for (int round = 0; round < 200; round++) {
        uint8_t bytes[400];
        size_t size = g_rand_int_range(random, 1, sizeof bytes);
        for (size_t i = 0; i < size; i++)
            bytes[i] = g_rand_int(random);
        function_free(decode_checked(decoder, MACHINE_X86_64 + round % 4, round % 8 > 3,
                                     (Code){bytes, size}, size));
    }
}

/* Every jump uses the one table, which lists every jump. */
static void edges_stay_linear_in_the_size(UNUSED_STATE)
{
    enum { JUMPS = 20000, JUMP_SIZE = 7, TABLE = CODE_ADDRESS + JUMPS * JUMP_SIZE };
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (uint32_t i = 0, table = GUINT32_TO_LE(TABLE); i < JUMPS; i++) {
        g_byte_array_append(bytes, (const uint8_t *)"\xff\x24\x85", 3); /* jmp *table(, %eax, 4) */
        g_byte_array_append(bytes, (const uint8_t *)&table, sizeof table);
    }
    for (uint32_t i = 0; i < JUMPS; i++) {
        uint32_t entry = GUINT32_TO_LE(CODE_ADDRESS + i * JUMP_SIZE);
        g_byte_array_append(bytes, (const uint8_t *)&entry, sizeof entry);
    }
    g_autoptr(Decoder) decoder = decoder_new();
    CodeSource source = {MACHINE_I386, false, code_bytes_at, &(Code){bytes->data, bytes->len}};
    g_autoptr(Function) function =
        function_decode(decoder, &source, CODE_ADDRESS, TABLE - CODE_ADDRESS);
    uint32_t followed = function_predecessors(function, 0).count;
    assert_in_range(followed, 1, 100);
    assert_int_equal(function_blind_jumps(function).count, JUMPS - followed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jumps_join_and_loop),
        cmocka_unit_test(dead_padding_and_gaps_lead_nowhere),
        cmocka_unit_test(a_table_ends_at_its_bound),
        cmocka_unit_test(a_frame_pointer_is_one_only_when_set_up_and_kept),
        cmocka_unit_test(a_register_has_a_writer_on_each_path),
        cmocka_unit_test(a_slot_is_followed_while_its_base_stays),
        cmocka_unit_test(a_stack_slot_is_a_fixed_place_in_the_frame),
        cmocka_unit_test(random_bytes_give_a_sound_graph),
        cmocka_unit_test(edges_stay_linear_in_the_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
