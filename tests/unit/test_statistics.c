#include "unit.h"

#include "compare/distributions.h"
#include "compare/statistics.h"

#include <math.h>

#define assert_near(got, wanted, tolerance) g_assert_cmpfloat_with_epsilon(got, wanted, tolerance)

/* Student's t to three decimals, as in the NIST/SEMATECH e-Handbook of Statistical Methods. */
static void test_student_table(UNUSED_STATE)
{
    static const double tails[] = {0.20, 0.10, 0.05, 0.01, 0.002};
    static const double table[][6] = {
        {1, 3.078, 6.314, 12.706, 63.657, 318.309}, {2, 1.886, 2.920, 4.303, 9.925, 22.327},
        {4, 1.533, 2.132, 2.776, 4.604, 7.173},     {10, 1.372, 1.812, 2.228, 3.169, 4.144},
        {30, 1.310, 1.697, 2.042, 2.750, 3.385},    {100, 1.290, 1.660, 1.984, 2.626, 3.174},
        {1e7, 1.282, 1.645, 1.960, 2.576, 3.090},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
            assert_near(student_quantile(tails[i], table[row][0]), table[row][i + 1], 0.00051);
            assert_near(student_tails(table[row][i + 1], table[row][0]), tails[i], tails[i] / 400);
        }
    }
}

static void test_closed_forms(UNUSED_STATE)
{
    for (int power = -3; power < 6; power++) {
        double t = pow(10, power), root = sqrt(2 + t * t);
        assert_near(student_tails(t, 1) / (2 / M_PI * atan(1 / t)), 1, 1e-9);
        assert_near(student_tails(-t, 2) / (2 / (root * (root + t))), 1, 1e-9);
    }
    /* Eight or more heads in ten throws. */
    assert_near(beta_probability(0.5, 8, 3), 56.0 / 1024, 1e-14);
    assert_near(beta_probability(0.5, 1e7, 1e7), 0.5, 1e-6);
    assert_near(digamma(1), -0.5772156649015329, 1e-10);
    assert_near(digamma(0.5), -1.9635100260214235, 1e-10);
    assert_near(trigamma(1), M_PI * M_PI / 6, 1e-10);
    assert_near(trigamma(0.5), M_PI * M_PI / 2, 1e-10);
}

static GPtrArray *side_memory;

static Side side_from(const double *values, size_t count, double grain)
{
    Observation observations[16];
    for (size_t i = 0; i < count; i++)
        observations[i] = (Observation){values[i], grain};
    return side_of(observations, count, side_memory);
}

#define SIDE(grain, ...)                                                                           \
    side_from((double[]){__VA_ARGS__}, G_N_ELEMENTS(((double[]){__VA_ARGS__})), grain)

static void judge(Contrast *contrasts, size_t count)
{
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(family, &contrasts[i]);
    contrasts_estimate(family);
    contrasts_decide(family);
}

static Contrast judged(Side base, Side other)
{
    Contrast contrast = {base, other, .weight = 1};
    judge(&contrast, 1);
    return contrast;
}

static void test_lone_row_is_a_t_test(UNUSED_STATE)
{
    /* Logarithms of -0.1, 0, 0.1 on either side, and a factor of two between them. */
    double up = exp(0.1), error = 0.1 * sqrt(2.0 / 3);
    Contrast contrast = judged(SIDE(0, 1 / up, 1, up), SIDE(0, 2 / up, 2, 2 * up));
    assert_near(contrast.ratio, 2, 1e-12);
    assert_near(contrast.low, 2 * exp(-2.776445 * error), 1e-5);
    assert_near(contrast.high, 2 * exp(2.776445 * error), 1e-5);
    assert_int_equal(contrast.verdict, VERDICT_HIGHER);
}

static void test_single_pair(UNUSED_STATE)
{
    Contrast contrast = judged(SIDE(1, 2), SIDE(1, 8));
    assert_near(contrast.chance, 2 * 56.0 / 1024, 1e-12);
    /* Wilson's interval for 8 of 10 is from 0.4902 to 0.9433. */
    assert_near(contrast.low / (1 + contrast.low), 0.4902, 1e-4);
    assert_near(contrast.high / (1 + contrast.high), 0.9433, 1e-4);
    assert_int_equal(contrast.verdict, VERDICT_UNRESOLVED);
    assert_int_equal(judged(SIDE(1, 1000), SIDE(1, 9000)).verdict, VERDICT_UNCONFIRMED);
    assert_int_equal(judged(SIDE(1, 1000, 1010, 990), SIDE(1, 9000)).verdict, VERDICT_UNCONFIRMED);
    Contrast unsampled = judged(SIDE(0, 1000), SIDE(0, 9000));
    assert_true(isnan(unsampled.low) && unsampled.verdict == VERDICT_UNRESOLVED);
}

static void test_agreeing_runs_still_have_sampling_error(UNUSED_STATE)
{
    assert_int_equal(judged(SIDE(1, 10, 10, 10), SIDE(1, 13, 13, 13)).verdict, VERDICT_UNRESOLVED);
}

static void test_absent_rows(UNUSED_STATE)
{
    Contrast fresh = judged(SIDE(1, 0, 0, 0), SIDE(1, 500, 520, 480));
    assert_true(isnan(fresh.ratio) && isnan(fresh.high) && fresh.verdict == VERDICT_HIGHER);
    Contrast gone = judged(SIDE(1, 500, 520, 480), SIDE(1, 0, 0, 0));
    assert_true(gone.ratio == 0 && gone.low == 0 && gone.high < 0.1);
    assert_int_equal(gone.verdict, VERDICT_LOWER);
    assert_int_equal(judged(SIDE(1, 0, 0, 0), SIDE(1, 0, 90000, 0)).verdict, VERDICT_UNRESOLVED);
    /* None of a few coarse samples is no sign of less. */
    assert_int_equal(judged(SIDE(1000, 0, 0, 0, 0), SIDE(0.01, 1, 1, 1, 1)).verdict,
                     VERDICT_UNRESOLVED);
}

static void test_bounds_prove_only_one_direction(UNUSED_STATE)
{
    Side bound = SIDE(1, 5000);
    bound.is_bound = true;
    Contrast fallen = judged(SIDE(1, 50000), bound);
    assert_true(isnan(fallen.ratio) && fallen.low == 0 && fallen.high > 0.1 && fallen.high < 0.11);
    assert_int_equal(fallen.verdict, VERDICT_UNCONFIRMED);
    assert_int_equal(judged(SIDE(1, 1000), bound).verdict, VERDICT_UNRESOLVED);
}

static double normal(GRand *dice)
{
    return sqrt(-2 * log(1 - g_rand_double(dice))) * cos(2 * M_PI * g_rand_double(dice));
}

static Side noisy_side(GRand *dice, double mean, double noise, size_t runs)
{
    double values[16];
    for (size_t i = 0; i < runs; i++) {
        double expected = mean * exp(noise * normal(dice));
        values[i] = fmax(0, round(expected + sqrt(expected) * normal(dice)));
    }
    return side_from(values, runs, 1);
}

/* Rows of falling size, each with its own noise; one of them is doubled. */
static void test_error_rates(UNUSED_STATE)
{
    enum { TRIALS = 200, ROWS = 100, DOUBLED = 7 };
    static const size_t runs[][2] = {{3, 3}, {6, 6}, {8, 3}};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (size_t plan = 0; plan < G_N_ELEMENTS(runs); plan++) {
        int found = 0, wrong = 0, covered = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            Contrast rows[ROWS];
            for (int i = 0; i < ROWS; i++) {
                double mean = 5000.0 / (i + 1), noise = 0.05 * exp(0.5 * normal(dice));
                double factor = i == DOUBLED && trial % 2 ? 2 : 1;
                Side base = noisy_side(dice, mean, noise, runs[plan][0]);
                Side other = noisy_side(dice, mean * factor, noise, runs[plan][1]);
                rows[i] = (Contrast){base, other, base.centre + other.centre};
            }
            judge(rows, ROWS);
            bool any = false;
            for (int i = 0; i < ROWS; i++) {
                bool holds_one = rows[i].low <= 1 && rows[i].high >= 1;
                assert_true(rows[i].low <= rows[i].ratio && rows[i].ratio <= rows[i].high);
                assert_false(holds_one && rows[i].verdict != VERDICT_UNRESOLVED);
                any |= rows[i].verdict != VERDICT_UNRESOLVED;
                covered += trial % 2 == 0 && holds_one;
            }
            found += trial % 2 && rows[DOUBLED].verdict == VERDICT_HIGHER;
            wrong += trial % 2 == 0 && any;
        }
        assert_in_range(found, 90, TRIALS / 2);
        assert_in_range(wrong, 0, 10);
        assert_in_range(covered / ROWS, 94, 99);
    }
}

static Side lognormal_side(GRand *dice, double noise, size_t runs)
{
    double values[16];
    for (size_t i = 0; i < runs; i++)
        values[i] = exp(noise * normal(dice));
    return side_from(values, runs, 0);
}

static void test_unequal_noise_keeps_the_error_rate(UNUSED_STATE)
{
    enum { TRIALS = 4000 };
    static const size_t runs[][2] = {{2, 2}, {2, 8}, {3, 3}, {4, 4}, {6, 6}, {3, 8}};
    static const double noises[][2] = {{0.1, 0.005}, {0.1, 0.03}, {0.1, 0.1}, {0.3, 0.02}};
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    for (size_t plan = 0; plan < G_N_ELEMENTS(runs); plan++) {
        for (size_t kind = 0; kind < G_N_ELEMENTS(noises); kind++) {
            int wrong = 0;
            for (int trial = 0; trial < TRIALS; trial++) {
                Side noisy = lognormal_side(dice, noises[kind][0], runs[plan][0]);
                Side quiet = lognormal_side(dice, noises[kind][1], runs[plan][1]);
                wrong += judged(noisy, quiet).verdict != VERDICT_UNRESOLVED;
            }
            print_message("%zu against %zu runs, noise %g against %g: %.1f%%\n", runs[plan][0],
                          runs[plan][1], noises[kind][0], noises[kind][1], 100.0 * wrong / TRIALS);
            assert_in_range(wrong, 0, TRIALS * 7 / 100);
        }
    }
}

static void test_an_outlier_on_the_far_side_takes_no_verdict_away(UNUSED_STATE)
{
    Side base = SIDE(0, 100, 101, 99, 100.5);
    assert_int_equal(judged(base, SIDE(0, 80, 80.5, 79.5, 20)).verdict, VERDICT_LOWER);
    assert_int_equal(judged(SIDE(0, 80, 80.5, 79.5, 20), base).verdict, VERDICT_HIGHER);
    assert_int_equal(judged(base, SIDE(0, 80, 80.5, 79.5, 130)).verdict, VERDICT_UNRESOLVED);
}

static void test_a_worse_run_leaves_a_suspicion(UNUSED_STATE)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    int lost_verdicts = 0;
    for (int trial = 0; trial < 3000; trial++) {
        size_t runs = 2 + trial % 5;
        Side base = lognormal_side(dice, 0.03, runs);
        double costs[8];
        for (size_t i = 0; i < runs; i++)
            costs[i] = 1.2 * exp(0.03 * normal(dice));
        if (judged(base, side_from(costs, runs, 0)).verdict != VERDICT_HIGHER)
            continue;
        costs[0] *= exp(pow(g_rand_double(dice), 2));
        Contrast worse = judged(base, side_from(costs, runs, 0));
        assert_true(worse.is_suspect);
        lost_verdicts += worse.verdict != VERDICT_HIGHER;
    }
    assert_true(lost_verdicts > 100);
}

static void test_bias_is_no_difference(UNUSED_STATE)
{
    Side longer = SIDE(0, 105, 105.1, 104.9);
    longer.bias = log(1.05);
    Contrast contrast = judged(SIDE(0, 100, 100.1, 99.9), longer);
    assert_true(contrast.verdict == VERDICT_UNRESOLVED && contrast.low < 1 && contrast.high > 1.05);
}

static void test_collapses(UNUSED_STATE)
{
    assert_near(collapse_line((double[]){100, 101, 70, 99, 100}, 5), 75, 1e-9);
    assert_near(collapse_line((double[]){40, 41, 100, 42, 99}, 5), 50, 1e-9);
    assert_true(collapse_line((double[]){60, 70, 80, 90, 100}, 5) < 60);
    assert_true(collapse_line((double[]){60}, 1) < 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_student_table),
        cmocka_unit_test(test_closed_forms),
        cmocka_unit_test(test_lone_row_is_a_t_test),
        cmocka_unit_test(test_single_pair),
        cmocka_unit_test(test_agreeing_runs_still_have_sampling_error),
        cmocka_unit_test(test_absent_rows),
        cmocka_unit_test(test_bounds_prove_only_one_direction),
        cmocka_unit_test(test_error_rates),
        cmocka_unit_test(test_unequal_noise_keeps_the_error_rate),
        cmocka_unit_test(test_an_outlier_on_the_far_side_takes_no_verdict_away),
        cmocka_unit_test(test_a_worse_run_leaves_a_suspicion),
        cmocka_unit_test(test_bias_is_no_difference),
        cmocka_unit_test(test_collapses),
    };
    side_memory = g_ptr_array_new_with_free_func(g_free);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
