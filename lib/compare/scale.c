#include "compare/scale.h"

#include "base/error.h"
#include "base/text.h"

/* Text that gives only percentages mostly gives two decimals. */
#define SHARE_ROUNDING 0.01

static double run_seconds(const Digest *digest)
{
    uint64_t duration = digest->origin.duration;
    return duration ? duration / 1e9 : digest->run->figures.score.seconds;
}

static Coverage run_coverage(const Digest *digest)
{
    return figures_coverage(&digest->run->figures, digest->origin.duration / 1e9);
}

double run_transactions(const Scale *scale, const Digest *digest)
{
    const Score *score = &digest->run->figures.score;
    Coverage coverage = run_coverage(digest);
    /* To count a part of a run by its throughput is a guess, which the user must ask for. */
    if (coverage == COVERS_MORE || (coverage == COVERS_PART && scale->asked != PER_TRANSACTION))
        return NAN;
    if (coverage == COVERS_RUN && !isnan(score->transactions))
        return score->transactions;
    return score->throughput * run_seconds(digest);
}

double coverage_bias(const Run *run, double seconds)
{
    const Score *score = &run->figures.score;
    bool is_counted =
        figures_coverage(&run->figures, seconds) == COVERS_RUN && score->transactions > 0;
    return is_counted && seconds > 0 && score->seconds > 0 ? log(seconds / score->seconds) : 0;
}

static const char *coverage_text(StringPool *strings, const Digest *digest)
{
    double seconds = digest->run->figures.score.seconds;
    if (isnan(seconds))
        return "may cover several results of its benchmark";
    return string_pool_printf(strings, "covers %s s, but its benchmark ran for %s s",
                              text_decimal(run_seconds(digest), 1).text,
                              text_decimal(seconds, 1).text);
}

static const char *why_no_count(StringPool *strings, const Digest *digest)
{
    if (digest->run->figures.is_excerpt)
        return "is not one whole run, so its transactions are unknown";
    if (run_coverage(digest) == COVERS_RUN)
        return "has no transaction count; put the benchmark's output in a .txt file with the "
               "same stem, or give --count-pattern";
    return string_pool_printf(strings, "%s; %s", coverage_text(strings, digest),
                              run_coverage(digest) == COVERS_PART
                                  ? "if the load was steady, --per txn counts by its throughput"
                                  : "record only the benchmark, or cut to it with --time");
}

/* Why the runs cannot be compared in that way, or NULL if they can. */
static const char *obstacle(const Scale *scale, Per per)
{
    StringPool *strings = scale->inputs->experiment->strings;
    for (size_t i = 0; i < scale->events->digests->len; i++) {
        const Digest *digest = digest_at(scale->events->digests, i);
        const char *lack = NULL;
        for (size_t event = 0; event < digest->events->len; event++)
            if (digest_event_at(digest, event)->event.shares_only)
                lack = "gives only percentages";
        if (per == PER_TRANSACTION && !(run_transactions(scale, digest) > 0))
            lack = why_no_count(strings, digest);
        if (per == PER_SECOND && !(run_seconds(digest) > 0))
            lack = "does not say how long it ran";
        if (lack)
            return string_pool_printf(strings, "%s %s", digest->run->name, lack);
    }
    return NULL;
}

/* A stall changes how much there is of everything, which shares would hide. */
static bool are_windows(const Scale *scale)
{
    for (size_t i = 0; i < scale->events->digests->len; i++)
        if (!digest_at(scale->events->digests, i)->run->window)
            return false;
    return scale->events->digests->len > 0;
}

bool scale_choose(Scale *scale, const Warnings *warnings, GError **error)
{
    Per asked = scale->asked, per = asked ?: are_windows(scale) ? PER_SECOND : PER_TRANSACTION;
    const char *cause = per == PER_SHARE ? NULL : obstacle(scale, per);
    if (cause && asked)
        return failure(error, "--per %s: %s", per == PER_SECOND ? "second" : "txn", cause);
    scale->per = !asked && (cause || scale->events->differ) ? PER_SHARE : per;
    if (scale->events->differ && scale->per != PER_SHARE)
        return failure(error, "--per: the variants count different events, so only their shares "
                              "can be compared");
    bool has_results = false;
    const Digest *partial = NULL;
    for (size_t i = 0; i < scale->events->digests->len; i++) {
        const Digest *digest = digest_at(scale->events->digests, i);
        has_results |= score_has_result(&digest->run->figures.score);
        if (!partial && run_coverage(digest) == COVERS_PART)
            partial = digest;
    }
    if (cause && has_results)
        warn_and_doubt(warnings, "shares are compared, since %s", cause);
    if (partial && scale->per == PER_TRANSACTION)
        warn(warnings, "%s %s; such a run's count is inferred from its throughput",
             partial->run->name, coverage_text(scale->inputs->experiment->strings, partial));
    return true;
}

Unit event_unit(const Scale *scale, const char *event)
{
    const EventTotal *total = NULL;
    for (size_t i = 0; !total; i++)
        total = digest_event(digest_at(scale->events->digests, i), event);
    const char *noun = scale->per == PER_SHARE           ? "%"
                       : total->event.in_nanoseconds     ? "ns"
                       : total->period == total->samples ? "samples"
                                                         : "events";
    return (Unit){noun, scale->per};
}

Observation observe(const Scale *scale, const Digest *digest, const EventTotal *event,
                    double samples, double period)
{
    double divisor = scale->per == PER_SHARE    ? event->period / 100
                     : scale->per == PER_SECOND ? run_seconds(digest)
                                                : run_transactions(scale, digest);
    Observation observation = {.value = period / divisor};
    if (period == 0 && event->cutoff > 0)
        observation = (Observation){.value = event->cutoff / divisor, .is_bound = true};
    if (scale->per == PER_TRANSACTION)
        observation.bias = coverage_bias(digest->run, digest->origin.duration / 1e9);
    /* Throttling is made up for, but the estimate may be wrong by all that it adds. */
    if (scale->per != PER_SHARE && event->throttled > 0) {
        double factor = 1 + event->throttled / event->period;
        observation.value *= factor;
        observation.bias += log(factor);
        divisor /= factor;
    }
    if (event->event.shares_only || event->samples == 0) {
        observation.rounding = SHARE_ROUNDING;
        return observation;
    }
    observation.grain =
        (samples >= 1 ? period / samples : event->period / event->samples) / divisor;
    /* Sleeps differ in length, which about doubles the variance of their sum. */
    if (event_is_of_spells(&event->event))
        observation.grain *= 2;
    /* A share is binomial, and so varies less than a count. */
    if (scale->per == PER_SHARE)
        observation.grain *= fmax(1 - observation.value / 100, 0.1);
    return observation;
}
