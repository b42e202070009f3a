#include "analysis/waits.h"

/* A group may have only some slices of a wait, so the mean is kept within its step. */
static double mean_length(Amount waits, size_t step)
{
    double least = exp2((double)(step - 1) / WAIT_STEPS_PER_OCTAVE);
    double most = exp2((double)step / WAIT_STEPS_PER_OCTAVE);
    return fmin(fmax((double)waits.period / (double)MAX(waits.samples, 1), least), most);
}

WaitLengths wait_lengths(const Group *group)
{
    enum { STEPS = 2 + 64 * WAIT_STEPS_PER_OCTAVE };
    Amount steps[STEPS] = {0};
    for (guint i = 0; i < group->portions->len; i++) {
        const Count *count = group_portion(group, i)->count;
        amount_add(&steps[MIN(count->key.flags >> WAIT_LENGTH_SHIFT, STEPS - 1)], count->amount);
    }
    WaitLengths lengths = {NAN, NAN};
    double longer = 0;
    for (size_t step = STEPS; !steps[0].period && step-- > 0;) {
        if (!steps[step].period || longer > sum_value(group->samples) / 100)
            continue;
        lengths.longest = isnan(lengths.longest) ? mean_length(steps[step], step) : lengths.longest;
        lengths.p99 = mean_length(steps[step], step);
        longer += (double)steps[step].samples;
    }
    return lengths;
}
