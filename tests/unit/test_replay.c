/* Addresses that replay recovers on machines that cannot run here. test_causes.py runs x86-64. */
#include "unit.h"

#include "code/replay.h"
#include "function_checks.h"

#define NONE UINT64_MAX

typedef Expression *Replayer(const Function *function, uint32_t access, uint32_t sampled);

/* The sample follows the access. Register N holds 0x1000 * N, but for the first, which is `first`.
 */
static uint64_t replayed(Replayer *replayer, Machine machine, const char *listing, uint32_t access,
                         uint64_t first)
{
    uint64_t values[MOST_REGISTERS], address;
    for (unsigned reg = 0; reg < MOST_REGISTERS; reg++)
        values[reg] = reg == 1 ? first : 0x1000 * reg;
    g_autoptr(Function) function = parse_checked(machine, listing);
    g_autofree Expression *expression = replayer(function, access, access + 1);
    ExpressionInputs inputs = {values, UINT64_MAX, .bias = 0x500000};
    return expression && !expression->is_partial &&
                   expression_evaluate(expression, inputs, &address)
               ? address
               : NONE;
}

static void expect_last(Machine machine, const char *listing, uint64_t first, uint64_t expected)
{
    uint32_t lines = 0;
    for (const char *at = listing; (at = strchr(at, '\n')); at++)
        lines++;
    assert_int_equal(replayed(replay_last_address, machine, listing, lines - 1, first), expected);
}

static void aarch64_keeps_only_the_bits_that_it_says(UNUSED_STATE)
{
    const Machine arm = MACHINE_AARCH64;
    expect_last(arm, "ubfiz x0, x1, #6, #4\nldr x0, [x2, x0]\nret", 0x1f3, 0x2000 + 3 * 64);
    expect_last(arm, "ubfx x0, x1, #8, #4\nldr x0, [x2, x0, lsl #3]\nret", 0xab500, 0x2000 + 5 * 8);
    expect_last(arm, "add x0, x2, w1, sxtw #3\nldr x0, [x0, #8]\nret", 0xfffffffe, 0x2000 - 8);
    expect_last(arm, "add x0, x2, w1, uxtw\nldr x0, [x0]\nret", 0x700000010, 0x2010);
    expect_last(arm, "nop\nldr x0, [x2, w1, sxtw #3]\nret", 2, 0x2010);
    expect_last(arm, "nop\nldr x0, [x2], #16\nret", 0, 0x2000 - 16);
    expect_last(arm, "adrp x0, 9000\nldr x0, [x0, #8]\nret", 0, 0x509008);
    expect_last(arm, "eor x0, x1, x1, lsr #7\nldr x0, [x2, x0]\nret", 0x180, NONE);
}

static void power_rotates_and_masks(UNUSED_STATE)
{
    const Machine power = MACHINE_PPC64;
    expect_last(power, "rldicl r9,r1,56,60\nldx r9,r2,r9\nblr", 0xab500, 0x2005);
    expect_last(power, "rldic r9,r1,6,54\nldx r9,r2,r9\nblr", 0x1f3, 0x2000 + 3 * 64);
    expect_last(power, "srdi r9,r1,4\nadd r9,r3,r9\nld r9,8(r9)\nblr", 0x120, 0x301a);
}

static void expect_next(const char *listing, uint32_t access, uint64_t expected)
{
    assert_int_equal(replayed(replay_next_address, MACHINE_X86_64, listing, access, 7), expected);
}

/* rdx is the first register, rcx the second and rbx the third. */
static void a_chase_gives_its_next_address(UNUSED_STATE)
{
    expect_next("mov 8(%rcx),%rcx\ndec %eax\njne 1000", 0, 0x2008);
    expect_next("mov 8(%rcx),%rcx\nmov 8(%rcx),%rcx\njne 1000", 0, 0x2008);
    expect_next("mov (%rcx,%rdx,4),%edx\nmov (%rcx,%rdx,4),%edx\njne 1000", 0, 0x2000 + 7 * 4);

    /* The other load is no copy of it: it reads another member, or another array. */
    expect_next("mov 8(%rcx),%rcx\nmov 16(%rcx),%rcx\njne 1000", 0, NONE);
    expect_next("mov (%rcx,%rdx,4),%edx\nmov (%rbx,%rdx,4),%edx\njne 1000", 0, NONE);
    expect_next("mov 8(%rcx),%rcx\nmov 8(%rcx),%rcx\nret", 0, NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aarch64_keeps_only_the_bits_that_it_says),
        cmocka_unit_test(power_rotates_and_masks),
        cmocka_unit_test(a_chase_gives_its_next_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
