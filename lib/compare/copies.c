/*
 * A run that is there twice would seem to be a repeat that agrees perfectly: a link to its file, a
 * pack under another name, or a second copy of its output.
 */
#include "compare/comparison.h"

#include <sys/stat.h>

/* Two runs do not agree to this many digits by chance. */
enum { TELLING_DIGITS = 7 };

static bool is_same_file(const Run *a, const Run *b)
{
    struct stat x, y;
    return a->table == b->table && stat(a->profile, &x) == 0 && stat(b->profile, &y) == 0 &&
           x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* A recording's length is known to the nanosecond. */
static bool is_same_recording(const Digest *a, const Digest *b)
{
    bool are_equal = a->origin.duration && a->origin.duration == b->origin.duration &&
                     a->events->len == b->events->len && a->tallies->len == b->tallies->len;
    for (size_t i = 0; are_equal && i < a->events->len; i++)
        are_equal = digest_event_at(a, i)->samples == digest_event_at(b, i)->samples &&
                    digest_event_at(a, i)->period == digest_event_at(b, i)->period;
    for (size_t i = 0; are_equal && i < a->images->len; i++) {
        const ImageUse *use = &g_array_index(a->images, ImageUse, i),
                       *other = digest_image(b, use->name);
        are_equal = other && other->build == use->build && fabs(other->share - use->share) < 1e-9;
    }
    return are_equal;
}

static bool scores_differ(const Score *a, const Score *b)
{
    return islessgreater(a->throughput, b->throughput) ||
           islessgreater(a->transactions, b->transactions);
}

static void leave_out_copy(Experiment *experiment, Run *copy, Run *original)
{
    if (!figures_have_result(&original->figures))
        figures_move(&original->figures, &copy->figures);
    g_autofree char *cause = g_strconcat("the same run as ", original->name, NULL);
    experiment_leave_out(experiment, copy, OMISSION_HARMLESS, cause);
}

static Run *earlier_copy(const Comparison *comparison, size_t index)
{
    const Run *run = run_at(comparison->profiled, index);
    for (size_t i = 0; i < index; i++) {
        Run *other = run_at(comparison->profiled, i);
        if (other->variant == run->variant && other->point == run->point &&
            !scores_differ(&run->figures.score, &other->figures.score) &&
            (is_same_recording(digest_of(comparison, run), digest_of(comparison, other)) ||
             is_same_file(run, other)))
            return other;
    }
    return NULL;
}

static bool has_telling_digits(double value)
{
    double scale = pow(10, TELLING_DIGITS - 2 - floor(log10(value)));
    return value > 0 && fabs(value * scale - round(value * scale)) > 1e-6;
}

static void match_throughput(Experiment *experiment, GHashTable *seen, Run *run, bool may_go)
{
    const Score *score = &run->figures.score;
    if (run->is_left_out || !has_telling_digits(score->throughput))
        return;
    char *key = g_strdup_printf("%p %p %p %a %a %a", run->variant, run->point, run->setting,
                                score->throughput, score->transactions, score->clients);
    Run *original = g_hash_table_lookup(seen, key);
    if (original && may_go)
        leave_out_copy(experiment, run, original);
    g_hash_table_insert(seen, key, original ?: run);
}

void leave_out_copies(Comparison *comparison)
{
    Experiment *experiment = comparison->experiment;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < comparison->profiled->len;) {
        Run *original = earlier_copy(comparison, i);
        if (original)
            leave_out_copy(experiment, g_ptr_array_steal_index(comparison->profiled, i), original);
        else
            match_throughput(experiment, seen, run_at(comparison->profiled, i++), false);
    }
    for (size_t i = 0; i < experiment->runs->len; i++)
        if (!digest_of(comparison, run_at(experiment->runs, i))->is_read)
            match_throughput(experiment, seen, run_at(experiment->runs, i), true);
}
