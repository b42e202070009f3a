#include "code/expression.h"

#include "code/statement.h"

static uint64_t low_bits(uint64_t value, unsigned bits, bool is_signed)
{
    return is_signed   ? (uint64_t)sign_extend(value, bits)
           : bits < 64 ? value & ~(UINT64_MAX << bits)
                       : value;
}

/* Without 128-bit numbers, which 32-bit hosts lack. */
static uint64_t multiply_high(uint64_t a, uint64_t b)
{
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    uint64_t middle = (a >> 32) * b_low + (a_low * b_low >> 32);
    uint64_t carried = a_low * (b >> 32) + (uint32_t)middle;
    return (a >> 32) * (b >> 32) + (middle >> 32) + (carried >> 32);
}

static uint64_t operate(const Term *term, uint64_t a, uint64_t b)
{
    unsigned bits = 8 * term->width, by = b & (bits - 1);
    a = low_bits(a, bits, term->is_signed);
    b = low_bits(b, bits, false);
    switch (term->operation) {
    case OPERATOR_ADD:
        return a + b;
    case OPERATOR_AND:
        return a & b;
    case OPERATOR_OR:
        return a | b;
    case OPERATOR_XOR:
        return a ^ b;
    case OPERATOR_SHIFT_LEFT:
        return a << by;
    case OPERATOR_SHIFT_RIGHT:
        return term->is_signed ? (uint64_t)((int64_t)a >> by) : a >> by;
    case OPERATOR_ROTATE_LEFT:
        return a << by | a >> ((bits - by) & (bits - 1));
    case OPERATOR_MULTIPLY:
        return a * b;
    case OPERATOR_MULTIPLY_HIGH:
        return bits == 64 ? multiply_high(a, b) : a * b >> bits;
    case OPERATOR_REMAINDER:
        return b ? a % b : 0;
    }
    return 0;
}

bool expression_evaluate(const Expression *expression, ExpressionInputs inputs, uint64_t *value)
{
    uint64_t values[MOST_TERMS];
    for (uint32_t i = 0; i < expression->count; i++) {
        const Term *term = &expression->terms[i];
        if (term->kind == TERM_REGISTER && !(inputs.known >> term->number & 1))
            return false;
        if (term->kind == TERM_REGISTER)
            *value = inputs.values[term->number];
        else if (term->kind == TERM_OPERATION)
            *value = operate(term, values[term->left], values[term->right]);
        else if (term->kind == TERM_LOW_BITS)
            *value = low_bits(values[term->left], (unsigned)term->number, term->is_signed);
        else
            *value = (uint64_t)term->number + (term->kind == TERM_LINKED ? inputs.bias : 0);
        values[i] = *value;
    }
    return true;
}
