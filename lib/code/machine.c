#include "code/code.h"

#include <string.h>

#define BITS(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

static const MachineFacts facts[] = {
    [MACHINE_UNKNOWN] = {.pointer_size = 8,
                         .stack_pointer = NO_REGISTER,
                         .frame_pointer = NO_REGISTER,
                         .link_register = NO_REGISTER,
                         .thread_pointer = NO_REGISTER,
                         .table_pointer = NO_REGISTER,
                         .result = NO_REGISTER},
    [MACHINE_X86_64] = {.pointer_size = 8,
                        .register_count = 16,
                        .stack_pointer = 7,
                        .frame_pointer = 6,
                        .link_register = NO_REGISTER,
                        .thread_pointer = NO_REGISTER,
                        .table_pointer = NO_REGISTER,
                        .result = 0,
                        .argument_count = 6,
                        .arguments = {5, 4, 1, 2, 8, 9},
                        .caller_saved = BITS(0, 2) | BITS(4, 5) | BITS(8, 11)},
    [MACHINE_I386] = {.pointer_size = 4,
                      .register_count = 8,
                      .stack_pointer = 4,
                      .frame_pointer = 5,
                      .link_register = NO_REGISTER,
                      .thread_pointer = NO_REGISTER,
                      .table_pointer = NO_REGISTER,
                      .result = 0,
                      .caller_saved = BITS(0, 2)},
    [MACHINE_AARCH64] = {.pointer_size = 8,
                         .register_count = 32,
                         .stack_pointer = 31,
                         .frame_pointer = 29,
                         .link_register = 30,
                         .thread_pointer = NO_REGISTER,
                         .table_pointer = NO_REGISTER,
                         .result = 0,
                         .argument_count = 8,
                         .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
                         .caller_saved = BITS(0, 18) | BITS(30, 30)},
    [MACHINE_PPC64] = {.pointer_size = 8,
                       .register_count = 32,
                       .stack_pointer = 1,
                       .frame_pointer = 31,
                       .link_register = PPC_LINK_REGISTER,
                       .thread_pointer = 13,
                       .table_pointer = 2,
                       .result = 3,
                       .argument_count = 8,
                       .arguments = {3, 4, 5, 6, 7, 8, 9, 10},
                       .caller_saved =
                           BITS(0, 0) | BITS(3, 12) | BITS(PPC_LINK_REGISTER, PPC_COUNT_REGISTER)},
};

const MachineFacts *machine_facts(Machine machine)
{
    return &facts[machine];
}

Machine machine_from_name(const char *name)
{
    /* oprofile files Intel's processors under "i386/" whatever mode they run in. */
    static const struct {
        const char *part;
        Machine machine;
    } names[] = {
        {"i386/", MACHINE_UNKNOWN},     {"x86_64", MACHINE_X86_64},
        {"x86-64", MACHINE_X86_64},     {"amd64", MACHINE_X86_64},
        {"i386", MACHINE_I386},         {"i486", MACHINE_I386},
        {"i586", MACHINE_I386},         {"i686", MACHINE_I386},
        {"aarch64", MACHINE_AARCH64},   {"arm64", MACHINE_AARCH64},
        {"arm/armv8", MACHINE_AARCH64}, {"ppc64", MACHINE_PPC64},
        {"powerpc64", MACHINE_PPC64},   {"elf64-powerpc", MACHINE_PPC64},
    };
    g_autofree char *lower = g_ascii_strdown(name ? name : "", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strstr(lower, names[i].part))
            return names[i].machine;
    return MACHINE_UNKNOWN;
}

const char *instruction_kind_name(InstructionKind kind)
{
    static const char *const names[] = {
        [KIND_OTHER] = "other",   [KIND_LOAD] = "load",     [KIND_STORE] = "store",
        [KIND_ATOMIC] = "atomic", [KIND_FENCE] = "fence",   [KIND_DIVIDE] = "divide",
        [KIND_PAUSE] = "pause",   [KIND_STRING] = "string",
    };
    return names[kind];
}

Register system_call_register(Machine machine)
{
    return machine == MACHINE_AARCH64 ? 8 : 0;
}

bool system_call_is_futex(Machine machine, int64_t number)
{
    enum { FUTEX_TIME64 = 422 };
    static const int32_t numbers[] = {[MACHINE_X86_64] = 202,
                                      [MACHINE_I386] = 240,
                                      [MACHINE_AARCH64] = 98,
                                      [MACHINE_PPC64] = 221};
    return number == numbers[machine] || (machine == MACHINE_I386 && number == FUTEX_TIME64);
}
