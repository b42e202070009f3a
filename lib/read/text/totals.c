#include "read/text/totals.h"

#include <math.h>

void total_observe(Total *total, uint64_t count, Decimal percent)
{
    /* The margin is for a percentage that was worked out in single precision. */
    double rounding = percent.rounding * 1.02;
    if (!count || percent.value <= rounding)
        return;
    double low = 100.0 * count / (percent.value + rounding);
    double high = 100.0 * count / (percent.value - rounding);
    bool is_first = total->best == 0;
    total->low = is_first ? low : MAX(total->low, low);
    total->high = is_first ? high : MIN(total->high, high);
    if (is_first || rounding / percent.value < total->best_error) {
        total->best = 100.0 * count / percent.value;
        total->best_error = rounding / percent.value;
    }
}

bool total_is_consistent(const Total *total)
{
    return total->low <= total->high;
}

uint64_t total_elided(const Total *total, uint64_t shown)
{
    bool consistent = total_is_consistent(total);
    double low = consistent ? total->low : total->best * (1 - total->best_error);
    double likely = consistent ? (total->low + total->high) / 2 : total->best;
    return shown >= low ? 0 : MAX(count_nearest(likely), shown) - shown;
}

uint64_t count_nearest(double value)
{
    return value > 0 ? (uint64_t)round(MIN(value, 1e18)) : 0;
}

uint64_t shares_fit_to_whole(uint64_t *shares, size_t count, uint64_t whole, uint64_t rounding)
{
    uint64_t sum = 0, movable = 0, step = rounding - rounding / 50;
    for (size_t i = 0; i < count; i++) {
        sum += shares[i];
        movable += shares[i] > step ? step : 0;
    }
    uint64_t difference = sum > whole ? sum - whole : whole - sum;
    if (difference > movable)
        return sum < whole ? difference : 0;
    for (size_t i = count; difference && i--;) {
        uint64_t moved = shares[i] > step ? MIN(step, difference) : 0;
        shares[i] = sum > whole ? shares[i] - moved : shares[i] + moved;
        difference -= moved;
    }
    return 0;
}
