/* Warnings that the runs differ in more than what the user means to compare. */
#include "compare/comparison.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define MANY_LOST 0.01
#define MANY_UNNAMED 0.01
#define LARGE_PROCESS 0.10

/* Something that all runs should have in common, as text from the pool; NULL if it is unknown. */
typedef const char *Trait(const Comparison *comparison, const Run *run, const char *event);

#define ORIGIN_TRAIT(field)                                                                        \
    static const char *field##_trait(const Comparison *comparison, const Run *run,                 \
                                     G_GNUC_UNUSED const char *event)                              \
    {                                                                                              \
        return digest_of(comparison, run)->origin.field;                                           \
    }

ORIGIN_TRAIT(host)
ORIGIN_TRAIT(cpu)
ORIGIN_TRAIT(architecture)
ORIGIN_TRAIT(kernel_release)

static const char *cpu_count_trait(const Comparison *comparison, const Run *run,
                                   G_GNUC_UNUSED const char *event)
{
    uint32_t count = digest_of(comparison, run)->origin.cpu_count;
    return count ? string_pool_printf(comparison->strings, "%u CPUs", count) : NULL;
}

static const char *clients_trait(const Comparison *comparison, const Run *run,
                                 G_GNUC_UNUSED const char *event)
{
    if (comparison->experiment->parameters->len || isnan(run->figures.score.clients))
        return NULL;
    return string_pool_keep(comparison->strings, text_decimal(run->figures.score.clients, 0).text);
}

static const char *rate_trait(const Comparison *comparison, const Run *run, const char *event)
{
    const EventTotal *total = digest_event(digest_of(comparison, run), event);
    if (total && total->event.frequency)
        return string_pool_printf(comparison->strings, "%" PRIu64 " Hz", total->event.frequency);
    if (total && total->event.interval)
        return string_pool_printf(comparison->strings, "a period of %" PRIu64,
                                  total->event.interval);
    return NULL;
}

/* cycles:u leaves out the kernel, whereas cycles:ppp counts what cycles does. */
static const char *privilege_trait(const Comparison *comparison, const Run *run, const char *event)
{
    const EventTotal *total = digest_event(digest_of(comparison, run), event);
    if (!total || !g_str_has_prefix(total->event.name, event))
        return NULL;
    const char *modifiers = total->event.name + strlen(event);
    bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
    return string_pool_printf(comparison->strings, "%s in %s", event,
                              user == kernel ? "all code"
                              : user         ? "user code only"
                                             : "the kernel only");
}

/* Warns of the first run that differs from the first that has the trait. Returns that, or NULL. */
static const char *check_trait(const Comparison *comparison, const char *what, Trait *trait,
                               const char *event)
{
    const GPtrArray *runs = comparison->experiment->runs;
    const Run *first = NULL;
    const char *usual = NULL;
    for (size_t i = 0; i < runs->len; i++) {
        const char *own = trait(comparison, run_at(runs, i), event);
        if (own && *own && !usual) {
            first = run_at(runs, i);
            usual = own;
        } else if (own && *own && own != usual) {
            const char *text =
                string_pool_printf(comparison->strings, "different %s: %s has %s, but %s has %s",
                                   what, first->name, usual, run_at(runs, i)->name, own);
            warn(comparison, "%s", text);
            return text;
        }
    }
    return NULL;
}

static void check_traits(const Comparison *comparison)
{
    static const struct {
        const char *what;
        Trait *trait;
    } traits[] = {
        {"machines", host_trait},          {"machines", cpu_trait},
        {"machines", architecture_trait},  {"machines", cpu_count_trait},
        {"kernels", kernel_release_trait},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        check_trait(comparison, traits[i].what, traits[i].trait, NULL);
    add_doubt(comparison, check_trait(comparison, "client counts", clients_trait, NULL));
    for (size_t i = 0; i < comparison->events->len; i++) {
        check_trait(comparison, "sampling rates", rate_trait, comparison->events->pdata[i]);
        add_doubt(comparison,
                  check_trait(comparison, "events", privilege_trait, comparison->events->pdata[i]));
    }
}

static NumberText percent(double share)
{
    return text_decimal(100 * share, share < 0.1);
}

static double samples_of(const Digest *digest)
{
    double samples = 0;
    for (size_t i = 0; i < digest->events->len; i++)
        samples += digest_event_at(digest, i)->samples;
    return samples;
}

static bool check_losses(const Comparison *comparison, const Run *run)
{
    const Digest *digest = digest_of(comparison, run);
    double share = digest->lost / (digest->lost + samples_of(digest));
    if (share >= MANY_LOST)
        warn_and_doubt(comparison,
                       "%s lost %s%% of its samples, so its costs are too low and may be "
                       "skewed; record with a lower -F or a larger -m",
                       run->name, percent(share).text);
    return false;
}

static void check_results(const Comparison *comparison)
{
    const GPtrArray *runs = comparison->experiment->runs;
    for (size_t i = 0; i < runs->len; i++)
        if (run_at(runs, i)->figures.results > 1)
            warn(comparison, "%s: its output has %zu results; the last one is used",
                 run_at(runs, i)->name, run_at(runs, i)->figures.results);
}

static bool check_events(const Comparison *comparison, const Run *run)
{
    for (size_t i = 0; i < comparison->events->len; i++) {
        if (!digest_event(digest_of(comparison, run), comparison->events->pdata[i])) {
            warn_and_doubt(comparison,
                           "different events: %s has no samples of %s, and is left out of its rows",
                           run->name, (char *)comparison->events->pdata[i]);
            return true;
        }
    }
    return false;
}

static bool is_in_every_run(const Comparison *comparison, const CommandUse *command)
{
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const GArray *commands = digest_of(comparison, run_at(comparison->profiled, i))->commands;
        bool is_there = !commands->len;
        for (size_t at = 0; at < commands->len; at++)
            is_there |= g_array_index(commands, CommandUse, at).name == command->name &&
                        g_array_index(commands, CommandUse, at).share > command->share / 4;
        if (!is_there)
            return false;
    }
    return true;
}

/* A command that runs another executable is foreign; one that shows none, if it comes and goes. */
static bool is_unrelated(const Comparison *comparison, const Run *run, const CommandUse *command)
{
    const char *program = comparison->builds[run->variant->index].program;
    if (is_load_driver(command->name) || g_str_has_prefix(command->name, "swapper") ||
        (program && (command->program == program || g_str_has_prefix(program, command->name))))
        return false;
    return command->program || (command->share < 0.9 && !is_in_every_run(comparison, command));
}

static bool runs_program(const Comparison *comparison, const Run *run)
{
    const char *program = comparison->builds[run->variant->index].program;
    return !program || digest_image(digest_of(comparison, run), program);
}

static bool check_processes(const Comparison *comparison, const Run *run)
{
    const Filters *filters = &comparison->query.filters;
    const GArray *commands = digest_of(comparison, run)->commands;
    if (filters->comms || filters->pids || filters->tids || !runs_program(comparison, run))
        return false;
    for (size_t i = 0; i < commands->len; i++) {
        const CommandUse *command = &g_array_index(commands, CommandUse, i);
        if (command->share < LARGE_PROCESS || !is_unrelated(comparison, run, command))
            continue;
        warn(comparison,
             "%s: the process %s has %s%% of the samples and seems unrelated; "
             "--comm keeps only those that you name",
             run->name, command->name, percent(command->share).text);
        if (is_in_every_run(comparison, command))
            return true;
    }
    return false;
}

static const ImageUse *program_of(const Comparison *comparison, const Digest *digest,
                                  size_t variant)
{
    const char *program = comparison->builds[variant].program;
    const ImageUse *use = digest && program ? digest_image(digest, program) : NULL;
    return use && use->build ? use : NULL;
}

static bool check_build(const Comparison *comparison, const Run *run)
{
    size_t variant = run->variant->index;
    const Digest *first = comparison->builds[variant].digest;
    const ImageUse *usual = program_of(comparison, first, variant);
    const ImageUse *own = program_of(comparison, digest_of(comparison, run), variant);
    if (!usual || (runs_program(comparison, run) && (!own || usual->build == own->build)))
        return false;
    warn(comparison, "%s mixes builds: %s and %s ran different binaries of %s", run->variant->name,
         first->origin.name, run->name, usual->name);
    return true;
}

static bool have_same_images(const Digest *a, const Digest *b)
{
    for (size_t i = 0; i < a->images->len; i++) {
        const ImageUse *use = &g_array_index(a->images, ImageUse, i),
                       *other = digest_image(b, use->name);
        if (other && use->build && other->build && use->build != other->build)
            return false;
    }
    return true;
}

static void check_same_binary(const Comparison *comparison, size_t variant)
{
    const Build *builds = comparison->builds;
    const ImageUse *own = program_of(comparison, builds[variant].digest, variant);
    for (size_t earlier = 0; own && earlier < variant; earlier++) {
        const ImageUse *other = program_of(comparison, builds[earlier].digest, earlier);
        if (other && other->build == own->build &&
            have_same_images(builds[variant].digest, builds[earlier].digest)) {
            warn(comparison,
                 "%s and %s ran the same binary, %s; unless their settings differ, any "
                 "change is noise",
                 variant_name(comparison, earlier), variant_name(comparison, variant), own->name);
            return;
        }
    }
}

/* The share of a variant's program that has no names. */
static double unnamed_share(const Comparison *comparison, size_t variant)
{
    const Build *build = &comparison->builds[variant];
    double unnamed = 0, all = 0;
    for (size_t key = 0; build->program && key < comparison->key_count; key++) {
        const GArray *tallies = build->digest->tallies;
        for (size_t i = 0; g_str_equal(comparison->keys[key].name, "symbol") && i < tallies->len;
             i++) {
            const Tally *tally = &g_array_index(tallies, Tally, i);
            double samples = tally->image == build->program ? tally->samples : 0;
            unnamed += is_address_name(tally->values[key]) ? samples : 0;
            all += samples;
        }
    }
    return unnamed / all;
}

static void check_names(const Comparison *comparison, size_t variant)
{
    double base = unnamed_share(comparison, 0), own = unnamed_share(comparison, variant);
    if ((base > MANY_UNNAMED && own == 0) || (own > MANY_UNNAMED && base == 0))
        warn(comparison,
             "%s lacks names that %s has, so functions may seem new or vanished that "
             "are not; install its debug symbols",
             variant_name(comparison, own > base ? variant : 0),
             variant_name(comparison, own > base ? 0 : variant));
}

static void check_keys(const Comparison *comparison)
{
    for (size_t key = 0; comparison->builds_differ && key < comparison->key_count; key++) {
        const char *name = comparison->keys[key].name;
        if (g_str_equal(name, "stall") || g_str_equal(name, "line"))
            warn(comparison,
                 "--by %s: where a function's code changed, equal %s need not be the "
                 "same place; --annotate SYMBOL aligns its instructions",
                 name, g_str_equal(name, "line") ? "line numbers" : "offsets");
    }
}

void check_soundness(const Comparison *comparison)
{
    /* Each returns true once it has said what would hold for the remaining runs too. */
    static bool (*const checks[])(const Comparison *, const Run *) = {check_losses, check_events,
                                                                      check_processes, check_build};
    check_results(comparison);
    check_traits(comparison);
    for (size_t check = 0; check < G_N_ELEMENTS(checks); check++)
        for (size_t i = 0; i < comparison->profiled->len; i++)
            if (checks[check](comparison, run_at(comparison->profiled, i)))
                break;
    for (size_t variant = 1; variant < variant_count(comparison); variant++) {
        check_same_binary(comparison, variant);
        check_names(comparison, variant);
    }
    check_keys(comparison);
}
