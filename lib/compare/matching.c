/* Which events, images and names of different runs stand for the same thing. */
#include "compare/comparison.h"
#include "compare/namesakes.h"

#include "base/error.h"

#include <string.h>

enum { LONGEST_COMM = 15 };

/* Events */

/* "cycles:ppp" and "cpu/cycles/u" without their modifiers; "sched:sched_switch" has none. */
static size_t event_stem_length(const char *name)
{
    const char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
    const char *modifiers = slash ? slash + 1 : colon ? colon + 1 : NULL;
    if (!modifiers || modifiers[strspn(modifiers, ":ukhIGHpPSDWeb")])
        return strlen(name);
    return modifiers - name - !slash;
}

/* Its stem, unless another event of the run has that too, as cycles:u and cycles:k do. */
static const char *event_stem(const Comparison *comparison, const Digest *digest, size_t index)
{
    const char *name = digest_event_at(digest, index)->event.name;
    size_t length = event_stem_length(name);
    for (size_t i = 0; i < digest->events->len; i++) {
        const EventTotal *other = digest_event_at(digest, i);
        if (i != index && other->period > 0 && event_stem_length(other->event.name) == length &&
            strncmp(other->event.name, name, length) == 0)
            return name;
    }
    return string_pool_printf(comparison->strings, "%.*s", (int)length, name);
}

static bool variant_has_event(const Comparison *comparison, size_t variant, const char *matched)
{
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Run *run = run_at(comparison->profiled, i);
        if (run->variant->index == variant && digest_event(digest_of(comparison, run), matched))
            return true;
    }
    return false;
}

static bool is_shared(const Comparison *comparison, const char *matched)
{
    for (size_t variant = 1; variant < variant_count(comparison); variant++)
        if (variant_has_event(comparison, variant, matched))
            return variant_has_event(comparison, 0, matched);
    return false;
}

static void rename_event(const Comparison *comparison, const char *from, const char *to)
{
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Digest *digest = digest_of(comparison, run_at(comparison->profiled, i));
        EventTotal *event = (EventTotal *)digest_event(digest, from);
        if (event && (!to || !digest_event(digest, to)))
            event->matched = to;
    }
}

static EventTotal *first_sampled(const Digest *digest)
{
    for (size_t i = 0; i < digest->events->len; i++)
        if (digest_event_at(digest, i)->matched)
            return digest_event_at(digest, i);
    return NULL;
}

/* A variant that has no event of the baseline's is compared by its first. */
static void pair_unlike_events(Comparison *comparison, size_t variant)
{
    const Digest *digest = comparison->builds[variant].digest;
    const EventTotal *base = first_sampled(comparison->builds[0].digest);
    const EventTotal *own = digest ? first_sampled(digest) : NULL;
    if (!base || !own)
        return;
    for (size_t i = 0; i < digest->events->len; i++) {
        const char *matched = digest_event_at(digest, i)->matched;
        if (matched && variant_has_event(comparison, 0, matched))
            return;
    }
    comparison->events_differ = true;
    if (!is_nameless(&base->event) && !is_nameless(&own->event))
        warn(comparison,
             "different events: %s counts %s but %s counts %s, so only their shares are "
             "compared; record both with the same event",
             variant_name(comparison, 0), base->event.name, variant_name(comparison, variant),
             own->event.name);
    else
        warn(comparison, "%s does not name its event; it is taken to be %s",
             variant_name(comparison, is_nameless(&own->event) ? variant : 0),
             is_nameless(&own->event) ? base->event.name : own->event.name);
    if (g_str_equal(base->matched, NAMELESS_EVENT))
        rename_event(comparison, base->matched, own->matched);
    else
        rename_event(comparison, own->matched, base->matched);
}

static void list_events(Comparison *comparison, const Run *run)
{
    const Digest *digest = digest_of(comparison, run);
    for (size_t i = 0; i < digest->events->len; i++) {
        const char *matched = digest_event_at(digest, i)->matched;
        if (!matched || g_ptr_array_find(comparison->events, matched, NULL))
            continue;
        if (is_shared(comparison, matched)) {
            g_ptr_array_add(comparison->events, (char *)matched);
            continue;
        }
        warn(comparison, "different events: %s has %s, which %s lacks; it is left out",
             run->variant->name, matched,
             run->variant->index ? "the baseline" : "every other variant");
        rename_event(comparison, matched, NULL);
    }
}

static void match_events(Comparison *comparison)
{
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Digest *digest = digest_of(comparison, run_at(comparison->profiled, i));
        for (size_t event = 0; event < digest->events->len; event++)
            if (digest_event_at(digest, event)->period > 0)
                digest_event_at(digest, event)->matched = event_stem(comparison, digest, event);
    }
    for (size_t variant = 1; variant < variant_count(comparison); variant++)
        pair_unlike_events(comparison, variant);
    for (size_t i = 0; i < comparison->profiled->len; i++)
        list_events(comparison, run_at(comparison->profiled, i));
}

/* Images */

bool is_load_driver(const char *name)
{
    static const char *const drivers[] = {"pgbench", "sysbench", "hammerdb",
                                          "tclsh",   "wish",     "perf"};
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        if (g_str_has_prefix(name, drivers[i]))
            return true;
    return false;
}

/* Text does not say what is an executable. */
static bool could_be_program(const char *name)
{
    return *name && *name != '[' && !strstr(name, ".so") && !strstr(name, "vmlinux");
}

static double least_share(const Comparison *comparison, size_t variant, const char *image)
{
    double least = 1;
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Run *run = run_at(comparison->profiled, i);
        if (run->variant->index == variant) {
            const ImageUse *use = digest_image(digest_of(comparison, run), image);
            least = fmin(least, use ? use->share : 0);
        }
    }
    return least;
}

/* The executable that is busy in every run, and a load driver only for want of another. */
static const char *find_program(const Comparison *comparison, size_t variant)
{
    const Digest *digest = comparison->builds[variant].digest;
    const char *program = NULL;
    double best = 0;
    for (size_t i = 0; digest && i < digest->images->len; i++) {
        const ImageUse *use = &g_array_index(digest->images, ImageUse, i);
        if (!use->is_program && !could_be_program(use->name))
            continue;
        double merit = (least_share(comparison, variant, use->name) + use->share / 1000) *
                       (use->is_program ? 1 : 1e-3) * (is_load_driver(use->name) ? 1e-2 : 1);
        if (merit > best) {
            best = merit;
            program = use->name;
        }
    }
    return program;
}

static bool runs_program(const Build *build, const char *program)
{
    return build->digest && program && digest_image(build->digest, program);
}

/* Two executables are taken for one only if neither variant has the other's. */
static void match_programs(const Comparison *comparison)
{
    Build *builds = comparison->builds;
    for (size_t variant = 0; variant < variant_count(comparison); variant++)
        builds[variant].program = find_program(comparison, variant);
    if (!runs_program(&builds[1], builds[0].program) && runs_program(&builds[0], builds[1].program))
        builds[0].program = builds[1].program;
    for (size_t variant = 1; variant < variant_count(comparison); variant++)
        if (runs_program(&builds[variant], builds[0].program))
            builds[variant].program = builds[0].program;
}

const char *matched_image(const Comparison *comparison, size_t variant, const char *name)
{
    const Build *builds = comparison->builds;
    return builds[0].program && name == builds[variant].program ? builds[0].program : name;
}

/* A library under another name, or folded stacks, may hold other code under the same symbols. */
static gboolean is_absent_from_a_variant(void *image, G_GNUC_UNUSED void *value, void *data)
{
    const Comparison *comparison = data;
    g_autofree bool *has_it = g_new0(bool, variant_count(comparison));
    const char *base = comparison->builds[0].program;
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Run *run = run_at(comparison->profiled, i);
        const char *own = comparison->builds[run->variant->index].program;
        has_it[run->variant->index] |=
            digest_image(digest_of(comparison, run), image == base && own ? own : image) != NULL;
    }
    return memchr(has_it, false, variant_count(comparison)) != NULL;
}

static void find_fixed_images(Comparison *comparison)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Run *run = run_at(comparison->profiled, i);
        const GArray *images = digest_of(comparison, run)->images;
        for (size_t at = 0; at < images->len; at++) {
            const ImageUse *use = &g_array_index(images, ImageUse, at);
            char *name = (char *)matched_image(comparison, run->variant->index, use->name);
            if (!g_hash_table_contains(builds, name)) {
                g_hash_table_insert(builds, name, (char *)use->build);
                g_hash_table_add(comparison->fixed_images, name);
            }
            if (!use->build || use->build != g_hash_table_lookup(builds, name)) {
                g_hash_table_remove(comparison->fixed_images, name);
                comparison->builds_differ |= use->build || *name != '[';
            }
        }
    }
    g_hash_table_foreach_remove(comparison->fixed_images, is_absent_from_a_variant, comparison);
}

/* Rows that a filter hides in one variant alone would seem to have vanished. */
static bool check_filters(const Comparison *comparison, GError **error)
{
    const Filters *filters = &comparison->query.filters;
    const Build *base = &comparison->builds[0];
    for (size_t variant = 1; variant < variant_count(comparison); variant++) {
        const Build *build = &comparison->builds[variant];
        if ((filters->images || filters->comms) && base->program && build->program &&
            base->program != build->program &&
            !base->digest->tallies->len != !build->digest->tallies->len)
            return failure(error, "%s runs %s and %s runs %s: give --%s both names",
                           variant_name(comparison, 0), base->program,
                           variant_name(comparison, variant), build->program,
                           filters->comms ? "comm" : "image");
    }
    return true;
}

static const char *why_no_events(const Comparison *comparison)
{
    for (size_t variant = 0; variant < variant_count(comparison); variant++)
        if (!comparison->builds[variant].digest)
            return string_pool_printf(comparison->strings, "%s has no profile to compare",
                                      variant_name(comparison, variant));
    return variant_count(comparison) == 1 ? "there is no other variant to compare the profiles with"
                                          : "the filters leave no samples to compare";
}

bool match_runs(Comparison *comparison, GError **error)
{
    if (!comparison->profiled->len)
        return true;
    if (comparison->builds[0].digest && variant_count(comparison) > 1) {
        match_programs(comparison);
        if (!check_filters(comparison, error))
            return false;
        match_events(comparison);
        find_fixed_images(comparison);
        match_namesakes(comparison);
    }
    if (comparison->events->len)
        return true;
    g_ptr_array_set_size(comparison->profiled, 0);
    if (!comparison->throughput->len)
        return failure(error, "%s", why_no_events(comparison));
    warn_and_doubt(comparison, "%s", why_no_events(comparison));
    return true;
}

/* Values */

/* An address means nothing in another build, so there all unnamed functions share one row. */
static const char *matched_function(const Comparison *comparison, const char *name,
                                    const char *image)
{
    if (!is_address_name(name) ||
        naming_function(comparison->naming, name) != string_pool_keep(comparison->strings, name))
        return naming_function(comparison->naming, name);
    if (image ? g_hash_table_contains(comparison->fixed_images, image) : !comparison->builds_differ)
        return string_pool_keep(comparison->strings, name);
    if (!image || !*image)
        return string_pool_keep(comparison->strings, "[unnamed]");
    return string_pool_printf(comparison->strings, "[unnamed in %s]", image);
}

static const char *matched_command(const Comparison *comparison, size_t variant, const char *name)
{
    const char *own = comparison->builds[variant].program, *base = comparison->builds[0].program;
    if (own && base && strncmp(name, own, LONGEST_COMM) == 0)
        return string_pool_printf(comparison->strings, "%.*s", LONGEST_COMM, base);
    return name;
}

static const char *matched_stack(const Comparison *comparison, const char *stack)
{
    g_autofree char *frames = g_strdup(stack);
    g_autoptr(GString) matched = g_string_new(NULL);
    for (char *rest = frames, *frame; (frame = strsep(&rest, ";"));) {
        g_string_append(matched, matched_function(comparison, frame, NULL));
        g_string_append(matched, rest ? ";" : "");
    }
    return string_pool_keep(comparison->strings, matched->str);
}

/* "FUNCTION+0xOFFSET" */
static const char *matched_place(const Comparison *comparison, const char *place, const char *image)
{
    const char *offset = g_strrstr(place, "+0x");
    g_autofree char *name = g_strndup(place, offset ? (size_t)(offset - place) : strlen(place));
    const char *function = matched_function(comparison, name, image);
    bool is_pooled = is_address_name(name) && *function == '[';
    return offset && !is_pooled ? string_pool_printf(comparison->strings, "%s%s", function, offset)
                                : function;
}

const char *matched_value(const Comparison *comparison, const Run *run, const Tally *tally,
                          const char *key, const char *value)
{
    size_t variant = run->variant->index;
    if (g_str_equal(key, "symbol"))
        return matched_function(comparison, value,
                                matched_image(comparison, variant, tally->image));
    if (g_str_equal(key, "stall"))
        return matched_place(comparison, value, matched_image(comparison, variant, tally->image));
    if (g_str_equal(key, "caller") || g_str_equal(key, "stack"))
        return matched_stack(comparison, value);
    if (g_str_equal(key, "image"))
        value = matched_image(comparison, variant, value);
    else if (g_str_equal(key, "comm"))
        value = matched_command(comparison, variant, value);
    return naming_value(comparison->naming, value);
}
