#include "compare/copies.h"

#include <sys/stat.h>

/* Two runs do not agree to this many digits by chance. */
enum { TELLING_DIGITS = 7 };

static bool is_same_file(const Run *a, const Run *b)
{
    struct stat x, y;
    return a->table == b->table && a->window == b->window && stat(a->profile, &x) == 0 &&
           stat(b->profile, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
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

static Run *earlier_copy(const GPtrArray *profiled, size_t index)
{
    const Run *run = digest_at(profiled, index)->run;
    for (size_t i = 0; i < index; i++) {
        Run *other = digest_at(profiled, i)->run;
        if (other->variant == run->variant && other->point == run->point &&
            !scores_differ(&run->figures.score, &other->figures.score) &&
            (is_same_recording(digest_at(profiled, index), digest_at(profiled, i)) ||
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

/* Remembers the run, and returns an earlier one with the very same figures; or NULL. */
static Run *same_score(GHashTable *seen, Run *run)
{
    const Score *score = &run->figures.score;
    if (run->is_left_out || !has_telling_digits(score->throughput))
        return NULL;
    char *key = g_strdup_printf("%p %p %p %a %a %a", run->variant, run->point, run->setting,
                                score->throughput, score->transactions, score->clients);
    Run *original = g_hash_table_lookup(seen, key);
    g_hash_table_insert(seen, key, original ?: run);
    return original;
}

void leave_out_copies(Experiment *experiment, const Digest *by_run, GPtrArray *profiled)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < profiled->len;) {
        Run *run = digest_at(profiled, i)->run, *original = earlier_copy(profiled, i);
        if (original) {
            leave_out_copy(experiment, run, original);
            g_ptr_array_remove_index(profiled, i);
        } else {
            same_score(seen, run);
            i++;
        }
    }
    for (size_t i = 0; i < experiment->runs->len; i++) {
        Run *run = run_at(experiment->runs, i);
        Run *original = by_run[run->index].is_read ? NULL : same_score(seen, run);
        if (original)
            leave_out_copy(experiment, run, original);
    }
}
