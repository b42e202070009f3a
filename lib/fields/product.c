#include "fields/product.h"

bool is_multiplication(const Instruction *instruction)
{
    static const char *const mnemonics[] = {"madd ",  "smaddl ", "umaddl ", "mul ",  "smull ",
                                            "umull ", "maddld ", "mulld ",  "imulq "};
    for (size_t i = 0; i < G_N_ELEMENTS(mnemonics); i++)
        if (g_str_has_prefix(instruction->text, mnemonics[i]))
            return __builtin_popcountll(instruction->writes) == 1 && !instruction->memory.reads;
    return false;
}

/* The operands are told apart by their values. */
TypedValue product_of(const State *state, const Instruction *instruction)
{
    TypedValue base = {0}, index = {0}, factor = {0};
    int operands = strstr(instruction->text, "add") ? 3 : 2;
    for (uint64_t rest = instruction->reads; rest; rest &= rest - 1) {
        TypedValue value = state->registers[__builtin_ctzll(rest)];
        *(value.kind != VALUE_NUMBER ? &base : value.stride ? &index : &factor) = value;
    }
    if (!factor.offset || !index.stride || (base.kind != VALUE_NUMBER) != (operands == 3) ||
        __builtin_popcountll(instruction->reads) != operands)
        return UNKNOWN_VALUE;
    return value_add(base, value_scale((TypedValue){.stride = index.stride}, factor.offset));
}
