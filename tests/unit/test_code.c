/* What single instructions mean. Registers appear by their DWARF numbers. */
#include "code/x86.h"
#include "unit.h"

#include "function_checks.h"

#include <inttypes.h>

static void put_sum(GString *text, Register source, Register other, int scale, int64_t constant)
{
    if (source != NO_REGISTER)
        g_string_append_printf(text, "r%d", source);
    if (other != NO_REGISTER)
        g_string_append_printf(text, "%+d*r%d", scale, other);
    if (constant || (source == NO_REGISTER && other == NO_REGISTER))
        g_string_append_printf(text, "%+" PRId64, constant);
}

/* "KIND [ADDRESS]:SIZE step STEP", with a question mark for an address that is not plain. */
static char *describe_access(const Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->memory;
    GString *text = g_string_new(instruction_kind_name(instruction->kind));
    if (instruction_accesses_memory(instruction)) {
        g_string_append(text, " [");
        put_sum(text, memory->base, memory->index, memory->scale, memory->displacement);
        g_string_append_printf(text, "]%s:%d", memory->is_plain ? "" : "?", memory->size);
    }
    if (memory->step)
        g_string_append_printf(text, " step %d", memory->step);
    return g_string_free(text, false);
}

/* "EFFECT DESTINATION=SUM", then the masks of the registers read and written. */
static char *describe_effect(const Instruction *instruction)
{
    static const char *const names[] = {"other",   "sum",        "mask",  "select",
                                        "load",    "add-loaded", "store", "exchange",
                                        "compare", "combine",    "go"};
    const Effect *effect = &instruction->effect;
    GString *text = g_string_new(names[effect->kind]);
    if (effect->kind != EFFECT_OTHER) {
        g_string_append_printf(
            text, effect->destination == NO_REGISTER ? " " : " r%d=", effect->destination);
        put_sum(text, effect->source, effect->other, effect->scale, effect->constant);
    }
    g_string_append_printf(text, " %" PRIx64 ">%" PRIx64, instruction->reads, instruction->writes);
    return g_string_free(text, false);
}

typedef struct {
    Machine machine;
    const char *input;
    const char *expected;
} Case;

static void check_texts(const Case *cases, char *(*describe)(const Instruction *))
{
    for (; cases->input; cases++) {
        g_autoptr(Function) function = parse_checked(cases->machine, cases->input);
        g_autofree char *description = describe(function_instruction(function, 0));
        assert_string_equal(description, cases->expected);
    }
}

static void accesses_are_read_from_every_dialect(UNUSED_STATE)
{
    static const Case cases[] = {
        {MACHINE_X86_64, "mov    0x8(%rdi,%rax,4),%ebx", "load [r5+4*r0+8]:4"},
        {MACHINE_X86_64, "movl 8(%rdi, %rax, 4), %ebx", "load [r5+4*r0+8]:4"},
        {MACHINE_X86_64, "mov    ebx,DWORD PTR [rdi+rax*4+0x8]", "load [r5+4*r0+8]:4"},
        {MACHINE_X86_64, "mov byte ptr [rdi - 8], 1", "store [r5-8]:1"},
        {MACHINE_X86_64, "movups %xmm0,(%rdi)", "store [r5]:16"},
        {MACHINE_X86_64, "vmovdqu %ymm0,(%rdi)", "store [r5]:32"},
        {MACHINE_X86_64, "sete   (%rdi)", "store [r5]:1"},
        {MACHINE_X86_64, "movzwl (%rdi),%eax", "load [r5]:2"},
        {MACHINE_X86_64, "cmpq   $0x0,0x28(%rdi)", "load [r5+40]:8"},
        {MACHINE_X86_64, "lea    0x8(%rdi),%rax", "other"},
        {MACHINE_X86_64, "data16 cs nopw 0x0(%rax,%rax,1)", "other"},
        {MACHINE_X86_64, "mov    0x10(%rip),%rax        # 2000 <x>", "load [+8192]:8"},
        {MACHINE_X86_64, "mov    0x10(%rip),%rax\nret", "load [+4116]:8"},
        {MACHINE_X86_64, "mov    ShmemBase,%rax", "load [+0]?:8"},
        {MACHINE_X86_64, "mov    %fs:0x28,%rax", "load [+40]?:8"},
        {MACHINE_X86_64, "→ callq  *0x18(%rax)", "load [r0+24]:8"},
        {MACHINE_X86_64, "push   %rbx", "store [r7-8]:8 step -8"},
        {MACHINE_X86_64, "lock\ncmpxchg %edx,(%rdi)", "atomic [r5]:4"},
        {MACHINE_X86_64, "cmpxchg %edx,(%rdi)", "store [r5]:4"},
        {MACHINE_X86_64, "xchg   %al,(%rdi)", "atomic [r5]:1"},
        {MACHINE_X86_64, "lock addl $0x0,-0x4(%rsp)", "fence [r7-4]:4"},
        {MACHINE_X86_64, "rep movsq %ds:(%rsi),%es:(%rdi)", "string [r4]:0"},
        {MACHINE_X86_64, "rep movsd dword ptr [rdi], dword ptr [rsi]", "string [r4]:0"},
        {MACHINE_X86_64, "movsd  QWORD PTR [rdi],xmm0", "store [r5]:8"},
        {MACHINE_X86_64, "divq   (%rdi)", "divide [r5]:8"},
        {MACHINE_X86_64, "repz nop", "pause"},
        {MACHINE_X86_64, "vpgatherqq %ymm1,0x30(%rdi,%ymm2,8),%ymm0", "load [r5+48]?:0"},
        {MACHINE_I386, "mov    %eax,0xffffffe0(%ebp)", "store [r5-32]:4"},
        {MACHINE_AARCH64, "ldrsh w0, [x1, x2, lsl #1]", "load [r1+2*r2]:2"},
        {MACHINE_AARCH64, "ldr x0, [x1, w2, sxtw #3]", "load [r1+8*r2]?:8"},
        {MACHINE_AARCH64, "stp x29, x30, [sp, #-32]!", "store [r31-32]:16 step -32"},
        {MACHINE_AARCH64, "ldr x0, [x1], #8", "load [r1]:8 step 8"},
        {MACHINE_AARCH64, "ldr d0, 2000 <x>", "load [+8192]:8"},
        {MACHINE_AARCH64, "stlxr w3, w1, [x2]", "atomic [r2]:4"},
        {MACHINE_AARCH64, "staddlh w1, [x2]", "atomic [r2]:2"},
        {MACHINE_AARCH64, "ldarb w1, [x2]", "load [r2]:1"},
        {MACHINE_PPC64, "ld      9,16(3)", "load [r3+16]:8"},
        {MACHINE_PPC64, "lwzx    r9,0,r3", "load [r3]:4"},
        {MACHINE_PPC64, "stdu    r1,-32(r1)", "store [r1-32]:8 step -32"},
        {MACHINE_PPC64, "stwcx.  9,4,3", "atomic [r4+1*r3]:4"},
        {MACHINE_PPC64, "lwsync", "fence"},
        {MACHINE_PPC64, "or 27,27,27", "pause"},
        {0},
    };
    check_texts(cases, describe_access);
}

static void effects_on_registers_are_exact(UNUSED_STATE)
{
    static const Case cases[] = {
        {MACHINE_X86_64, "mov %rdi,%rax", "sum r0=r5 20>1"},
        {MACHINE_X86_64, "mov %dil,%al", "other 21>1"},
        {MACHINE_X86_64, "lea 0x8(%rdi,%rsi,4),%rax", "sum r0=r5+4*r4+8 30>1"},
        {MACHINE_X86_64, "sub $0xffffffffffffff80,%rax", "sum r0=r0+128 1>1"},
        {MACHINE_X86_64, "sub %rdx,%rax", "sum r0=r0-1*r1 3>1"},
        {MACHINE_X86_64, "shl $0x6,%rax", "sum r0=+64*r0 1>1"},
        {MACHINE_X86_64, "imul $0x18,%rdx,%rax", "sum r0=+24*r1 2>1"},
        {MACHINE_X86_64, "xor %eax,%eax", "sum r0=+0 0>1"},
        {MACHINE_X86_64, "and $0xfffffff0,%eax", "mask r0=r0-16 1>1"},
        {MACHINE_X86_64, "cmove %rdx,%rax", "select r0=r0+0*r1 3>1"},
        {MACHINE_X86_64, "add (%rdi),%rax", "add-loaded r0=r0 21>1"},
        {MACHINE_X86_64, "mov %rdx,(%rdi)", "store r1 22>0"},
        {MACHINE_X86_64, "xchg %rdx,(%rdi)", "exchange r1=r1 22>2"},
        {MACHINE_X86_64, "lock cmpxchg %edx,(%rdi)", "other 23>1"},
        {MACHINE_X86_64, "div %rcx", "combine r1=r0+0*r2 7>3"},
        {MACHINE_X86_64, "idiv %rcx", "other 7>3"},
        {MACHINE_X86_64, "shr %rax", "combine r0=r0+1 1>1"},
        {MACHINE_X86_64, "call *%rbx", "go r3 8>f37"},
        {MACHINE_I386, "pop %ebx", "load r3=+0 10>18"},
        {MACHINE_AARCH64, "cmp w1, #0x7", "compare r1+7 2>0"},
        {MACHINE_AARCH64, "add x0, x1, w2, uxtw #3", "sum r0=r1+8*r2 6>1"},
        {MACHINE_AARCH64, "adrp x0, 2000 <x>", "sum r0=+8192 0>1"},
        {MACHINE_AARCH64, "ldp x0, x1, [x2], #16", "load r0=+0*r1 4>7"},
        {MACHINE_AARCH64, "casal w0, w1, [x2]", "other 7>1"},
        {MACHINE_PPC64, "addis 9,2,-1", "sum r9=r2-65536 4>200"},
        {MACHINE_PPC64, "rlwinm 9,3,4,5,6", "other 8>200"},
        {MACHINE_PPC64, "cmpwi 7,3,4", "compare r3+4 8>0"},
        {MACHINE_PPC64, "mtctr r9", "sum r33=r9 200>200000000"},
        {0},
    };
    check_texts(cases, describe_effect);
}

static Function *decode_hex(Machine machine, bool big_endian, const char *hex)
{
    uint8_t bytes[32];
    size_t size = strlen(hex) / 2;
    for (size_t i = 0; i < size; i++)
        bytes[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
    g_autoptr(Decoder) decoder = decoder_new();
    return decode_checked(decoder, machine, big_endian, (Code){bytes, size}, size);
}

static void what_capstone_4_lacks_is_told_by_its_encoding(UNUSED_STATE)
{
    static const Case cases[] = {
        {MACHINE_X86_64, "660faef1", "tpause %ecx"},
        {MACHINE_X86_64, "f20faef1", "umwait %ecx"},
        {MACHINE_X86_64, "c5fb93c0", "kmovd %k0, %eax"},
        {MACHINE_X86_64, "62f37d203f470100", "vpcmpb $0, 0x20(%rdi), %ymm16, %k0"},
        {MACHINE_AARCH64, "41fce088", "casal w0, w1, [x2]"},
        {MACHINE_AARCH64, "4100e0f8", "ldaddal x0, x1, [x2]"},
        {MACHINE_AARCH64, "4180a038", "swpab w0, w1, [x2]"},
        {MACHINE_AARCH64, "41c0bff8", "ldapr x1, [x2]"},
        {MACHINE_PPC64, "2918207d", "lwarx r9, 0, r3, 1"},
        {MACHINE_PPC64, "00001004100020e5", "pld r9, 16"},
        {0},
    };
    for (const Case *one = cases; one->input; one++) {
        g_autoptr(Function) function = decode_hex(one->machine, false, one->input);
        assert_int_equal(function->count, 1);
        assert_string_equal(function_instruction(function, 0)->text, one->expected);
    }
}

static void power_is_decoded_in_both_byte_orders(UNUSED_STATE)
{
    g_autoptr(Function) function = decode_hex(MACHINE_PPC64, true, "7d201829e9230010");
    assert_int_equal(function_instruction(function, 0)->kind, KIND_ATOMIC);
    assert_int_equal(function_instruction(function, 1)->memory.displacement, 16);
}

static void a_repeated_encoding_gets_its_own_addresses(UNUSED_STATE)
{
    g_autoptr(Function) function =
        decode_hex(MACHINE_X86_64, false, "8b05100000008b051000000074f27410");
    assert_int_equal(function_instruction(function, 0)->memory.displacement, 0x1016);
    assert_int_equal(function_instruction(function, 1)->memory.displacement, 0x101c);
    assert_int_equal(function_target(function, 2), 0x1000);
    assert_int_equal(function_target(function, 3), 0x1020);
    assert_string_equal(function_instruction(function, 3)->text, "je 0x1020");
}

static char *describe_first(Decoder *decoder, Machine machine, Code code, uint64_t skipped)
{
    CodeSource source = {machine, false, code_bytes_at, &code};
    g_autoptr(Function) function =
        function_decode(decoder, &source, CODE_ADDRESS + skipped, code.size - skipped);
    const Instruction *first = function_instruction(function, 0);
    g_autofree char *access = describe_access(first), *effect = describe_effect(first);
    return g_strdup_printf("%s: %s, %s, to %" PRIx64 ", flow %d, traits %x", first->text, access,
                           effect, first->target, first->flow, first->traits);
}

/* Prefixes, an opcode, and what may be its ModRM. Returns their size. */
static size_t roll_head(GRand *dice, uint8_t *head)
{
    static const uint8_t prefixes[] = {0x66, 0x67, 0xf0, 0xf3, 0x64, 0x48, 0x41, 0x4a, 0x0f};
    size_t size = 0;
    for (size_t i = 0; i < sizeof prefixes; i++)
        if (g_rand_int_range(dice, 0, 8) == 0)
            head[size++] = prefixes[i];
    for (int left = g_rand_int_range(dice, 1, 4); left > 0; left--)
        head[size++] = (uint8_t)g_rand_int(dice);
    return size;
}

static void what_was_decoded_before_makes_no_difference(UNUSED_STATE)
{
    static const uint8_t edges[] = {0, 0, 0, 9, 10, 0x7f, 0x80, 0xf6, 0xf7, 0xff, 0xff};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(Decoder) seasoned = decoder_new();
    for (int round = 0; round < 3000; round++) {
        Machine machine = round % 8 ? MACHINE_X86_64 : MACHINE_I386;
        uint8_t head[16], bytes[20] = {0};
        size_t size = roll_head(dice, head);
        for (size_t skipped = 0; skipped < 4; skipped++) {
            memcpy(bytes + skipped, head, size);
            for (size_t i = skipped + size; i < sizeof bytes; i++)
                bytes[i] = g_rand_boolean(dice) ? edges[g_rand_int_range(dice, 0, sizeof edges)]
                                                : (uint8_t)g_rand_int(dice);
            Code code = {bytes, sizeof bytes};
            g_autoptr(Decoder) fresh = decoder_new();
            g_autofree char *expected = describe_first(fresh, machine, code, skipped);
            g_autofree char *found = describe_first(seasoned, machine, code, skipped);
            assert_string_equal(found, expected);
        }
    }
}

static void every_outline_is_true_to_its_instruction(UNUSED_STATE)
{
    static const uint8_t prefixes[] = {0x90, 0x40, 0x41, 0x44, 0x48, 0x4f}; /* a nop, or a REX */
    g_autoptr(Decoder) decoder = decoder_new();
    unsigned common = 0;
    for (size_t i = 0; i < sizeof prefixes; i++) {
        for (unsigned code = 0; code < 2 << 16; code++) {
            uint8_t bytes[16] = {prefixes[i], 0x0f}, *opcode = bytes + 1 + (code >> 16);
            memcpy(opcode, (uint8_t[]){code >> 8, code, code % 5 * 0x25, code % 3}, 4);
            X86Encoding encoding;
            size_t skipped = i == 0;
            Outline outline;
            if (!x86_outline(bytes + skipped, &outline))
                continue;
            assert_true(x86_measure(MACHINE_X86_64, bytes + skipped, X86_LONGEST, &encoding));
            assert_int_equal(outline.size, encoding.size);
            Code all = {bytes + skipped, encoding.size};
            CodeSource source = {MACHINE_X86_64, false, code_bytes_at, &all};
            g_autoptr(Function) function =
                function_decode(decoder, &source, CODE_ADDRESS, all.size);
            assert_null(function_uncommon(function, 0));
            check_outline(function, function_instruction(function, 0));
            common++;
        }
    }
    assert_true(common > 100000);
}

static void the_machine_is_told_from_a_listing(UNUSED_STATE)
{
    static const Case cases[] = {
        {MACHINE_X86_64, "mov %eax,%eax\nmov (%rdx),%ebp"},
        {MACHINE_X86_64, "and 0x2c(%r15),%ebx"},
        {MACHINE_X86_64, "mov eax,DWORD PTR [r15+0x2c]"},
        {MACHINE_I386, "push %ebp\ncall 10 <rax>"},
        {MACHINE_AARCH64, "ldr w0, [x1]"},
        {MACHINE_PPC64, "ld r9,16(r3)"},
        {MACHINE_PPC64, "lwz 9,16(3)"},
        {MACHINE_PPC64, "ld %r9,16(%r3)"},
        {MACHINE_UNKNOWN, "ldr r0, [r1, #4]"},
        {0},
    };
    for (const Case *one = cases; one->input; one++) {
        g_autoptr(Function) function = parse_checked(MACHINE_UNKNOWN, one->input);
        assert_int_equal(function->machine, one->machine);
    }
    assert_int_equal(machine_from_name("elf64-x86-64"), MACHINE_X86_64);
    assert_int_equal(machine_from_name("elf32-i386"), MACHINE_I386);
    assert_int_equal(machine_from_name("elf64-littleaarch64"), MACHINE_AARCH64);
    assert_int_equal(machine_from_name("ppc64/power8"), MACHINE_PPC64);
    assert_int_equal(machine_from_name("armv7l"), MACHINE_UNKNOWN);
}

static bool have_one_shape(Machine machine, const char *two_lines)
{
    g_autoptr(Function) function = parse_checked(machine, two_lines);
    g_autofree char *first = instruction_shape(machine, function_instruction(function, 0));
    g_autofree char *second = instruction_shape(machine, function_instruction(function, 1));
    return strcmp(first, second) == 0;
}

static void shapes_ignore_registers_and_places(UNUSED_STATE)
{
    assert_true(have_one_shape(MACHINE_X86_64, "movq 8(%rdi), %rax\nmovq 8(%r12), %rbx"));
    assert_true(have_one_shape(MACHINE_X86_64, "movl 8(%rip), %eax\nmovl -0x20(%rip), %r9d"));
    assert_true(have_one_shape(MACHINE_X86_64, "jne 0x1000\njne 0x2000"));
    assert_true(have_one_shape(MACHINE_AARCH64, "adrp x0, #0x1000\nadrp x19, #0x5000"));
    assert_true(have_one_shape(MACHINE_PPC64, "ld r9, -8(r2)\nld r10, 16(r2)"));
    assert_false(have_one_shape(MACHINE_X86_64, "movq 8(%rdi), %rax\nmovq 16(%rdi), %rax"));
    assert_false(have_one_shape(MACHINE_X86_64, "incl (%rdi)\nlock incl (%rdi)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accesses_are_read_from_every_dialect),
        cmocka_unit_test(effects_on_registers_are_exact),
        cmocka_unit_test(what_capstone_4_lacks_is_told_by_its_encoding),
        cmocka_unit_test(power_is_decoded_in_both_byte_orders),
        cmocka_unit_test(a_repeated_encoding_gets_its_own_addresses),
        cmocka_unit_test(what_was_decoded_before_makes_no_difference),
        cmocka_unit_test(every_outline_is_true_to_its_instruction),
        cmocka_unit_test(the_machine_is_told_from_a_listing),
        cmocka_unit_test(shapes_ignore_registers_and_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
