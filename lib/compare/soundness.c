#include "compare/soundness.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define MANY_LOST 0.01
#define MANY_UNNAMED 0.01
#define LARGE_PROCESS 0.10

typedef struct {
    const Inputs *inputs;
    const Builds *builds;
    const Events *events;
    const Warnings *warnings;
} Checker;

/* What all runs should have in common. The last two are of one event. */
typedef enum { HOST, CPU, ARCHITECTURE, CPU_COUNT, KERNEL, CLIENTS, RATE, PRIVILEGE } Condition;

/* As text from the pool. NULL or empty if it is unknown. */
static const char *condition_of(const Experiment *experiment, const Digest *digest,
                                Condition condition, const char *event)
{
    StringPool *strings = experiment->strings;
    const Origin *origin = &digest->origin;
    const EventTotal *total = event ? digest_event(digest, event) : NULL;
    double clients = digest->run->figures.score.clients;
    if (condition == CPU_COUNT && origin->cpu_count)
        return string_pool_printf(strings, "%u CPUs", origin->cpu_count);
    if (condition == CLIENTS && !experiment->parameters->len && !isnan(clients))
        return string_pool_keep(strings, text_decimal(clients, 0).text);
    if (condition == RATE && total && total->event.frequency)
        return string_pool_printf(strings, "%" PRIu64 " Hz", total->event.frequency);
    if (condition == RATE && total && total->event.interval)
        return string_pool_printf(strings, "a period of %" PRIu64, total->event.interval);
    /* cycles:u leaves out the kernel, whereas cycles:ppp counts what cycles does. */
    if (condition == PRIVILEGE && total && g_str_has_prefix(total->event.name, event)) {
        const char *modifiers = total->event.name + strlen(event);
        bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
        return string_pool_printf(strings, "%s in %s", event,
                                  user == kernel ? "all code"
                                  : user         ? "user code only"
                                                 : "the kernel only");
    }
    const char *texts[PRIVILEGE + 1] = {[HOST] = origin->host,
                                        [CPU] = origin->cpu,
                                        [ARCHITECTURE] = origin->architecture,
                                        [KERNEL] = origin->kernel_release};
    return texts[condition];
}

/* Warns of the first run that differs from the first whose condition is known. */
static void check_condition(const Checker *checker, Condition condition, const char *event)
{
    static const char *const kinds[] = {"machines", "machines",      "machines",       "machines",
                                        "kernels",  "client counts", "sampling rates", "events"};
    const Experiment *experiment = checker->inputs->experiment;
    const Run *first = NULL;
    const char *usual = NULL;
    for (size_t i = 0; i < experiment->runs->len; i++) {
        const Run *run = run_at(experiment->runs, i);
        const char *own =
            condition_of(experiment, digest_of(checker->inputs, run), condition, event);
        if (own && *own && !usual) {
            first = run;
            usual = own;
        } else if (own && *own && own != usual) {
            g_autofree char *text =
                g_strdup_printf("different %s: %s has %s, but %s has %s", kinds[condition],
                                first->name, usual, run->name, own);
            warn(checker->warnings, "%s", text);
            if (condition == CLIENTS || condition == PRIVILEGE)
                doubt(checker->warnings, "%s", text);
            return;
        }
    }
}

static NumberText percent(double share)
{
    return text_decimal(100 * share, share < 0.1);
}

static bool check_losses(const Checker *checker, const Digest *digest)
{
    double samples = 0;
    for (size_t i = 0; i < digest->events->len; i++)
        samples += digest_event_at(digest, i)->samples;
    double share = digest->lost / (digest->lost + samples);
    if (share >= MANY_LOST)
        warn_and_doubt(checker->warnings,
                       "%s lost %s%% of its samples, so its costs are too low and may be "
                       "skewed; record with a lower -F or a larger -m",
                       digest->run->name, percent(share).text);
    return false;
}

static bool check_throttling(const Checker *checker, const Digest *digest)
{
    for (size_t i = 0; i < digest->events->len; i++) {
        const EventTotal *event = digest_event_at(digest, i);
        double share = event->throttled / (event->throttled + event->period);
        if (event->matched && share >= MANY_LOST)
            warn_and_doubt(checker->warnings,
                           "%s lacks about %s%% of its %s, which the kernel throttled, so its "
                           "costs are estimates and may be skewed; record with a lower -F",
                           digest->run->name, percent(share).text, event->matched);
    }
    return false;
}

static bool check_causes(const Checker *checker, const Digest *digest)
{
    for (size_t key = 0; key < checker->inputs->key_count; key++)
        if (checker->inputs->keys[key] == &key_cause && !digest->has_data_addresses)
            warn_and_doubt(checker->warnings,
                           "%s has no data addresses, so causes may seem new or vanished that are "
                           "not",
                           digest->run->name);
    return false;
}

static bool check_events(const Checker *checker, const Digest *digest)
{
    for (size_t i = 0; i < checker->events->names->len; i++) {
        const char *event = checker->events->names->pdata[i];
        if (!digest_event(digest, event)) {
            warn_and_doubt(checker->warnings,
                           "different events: %s has no samples of %s, and is left out of its rows",
                           digest->run->name, event);
            return true;
        }
    }
    return false;
}

static bool is_in_every_run(const GPtrArray *digests, const CommandUse *command)
{
    for (size_t i = 0; i < digests->len; i++) {
        const GArray *commands = digest_at(digests, i)->commands;
        bool is_there = !commands->len;
        for (size_t at = 0; at < commands->len; at++)
            is_there |= g_array_index(commands, CommandUse, at).name == command->name &&
                        g_array_index(commands, CommandUse, at).share > command->share / 4;
        if (!is_there)
            return false;
    }
    return true;
}

/* A command is unrelated if it runs another executable, or shows none and is not always there. */
static bool is_unrelated(const GPtrArray *digests, const char *program, const CommandUse *command)
{
    if (is_load_driver(command->name) || g_str_has_prefix(command->name, "swapper") ||
        (program && (command->program == program || g_str_has_prefix(program, command->name))))
        return false;
    return command->program || (command->share < 0.9 && !is_in_every_run(digests, command));
}

static bool check_processes(const Checker *checker, const Digest *digest)
{
    const Filters *filters = &checker->inputs->query.filters;
    const GPtrArray *digests = checker->events->digests;
    const char *program = program_name(checker->builds, digest->run->variant->index);
    if (filters->comms || filters->pids || filters->tids ||
        (program && !digest_image(digest, program)))
        return false;
    for (size_t i = 0; i < digest->commands->len; i++) {
        const CommandUse *command = &g_array_index(digest->commands, CommandUse, i);
        if (command->share < LARGE_PROCESS || !is_unrelated(digests, program, command))
            continue;
        warn(checker->warnings,
             "%s: the process %s has %s%% of the samples and seems unrelated; "
             "--comm keeps only those that you name",
             digest->run->name, command->name, percent(command->share).text);
        if (is_in_every_run(digests, command))
            return true;
    }
    return false;
}

static bool check_build(const Checker *checker, const Digest *digest)
{
    const Variant *variant = digest->run->variant;
    const ImageUse *usual = checker->builds->programs[variant->index];
    const ImageUse *own = usual ? digest_image(digest, usual->name) : NULL;
    if (!usual || !usual->build || (own && (!own->build || own->build == usual->build)))
        return false;
    warn(checker->warnings, "%s mixes builds: %s and %s ran different binaries of %s",
         variant->name, checker->inputs->firsts[variant->index].digest->origin.name,
         digest->run->name, usual->name);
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

static void check_same_binary(const Checker *checker, size_t variant)
{
    const Inputs *inputs = checker->inputs;
    const ImageUse *own = checker->builds->programs[variant];
    if (own && inputs->firsts[variant].digest->run->window)
        return;
    for (size_t earlier = 0; own && own->build && earlier < variant; earlier++) {
        const ImageUse *other = checker->builds->programs[earlier];
        if (other && other->build == own->build &&
            have_same_images(inputs->firsts[variant].digest, inputs->firsts[earlier].digest)) {
            warn(checker->warnings,
                 "%s and %s ran the same binary, %s; unless their settings differ, any "
                 "change is noise",
                 variant_name(inputs, earlier), variant_name(inputs, variant), own->name);
            return;
        }
    }
}

/* The share of a variant's program that has no names. */
static double unnamed_share(const Checker *checker, size_t variant)
{
    const char *program = program_name(checker->builds, variant);
    double unnamed = 0, all = 0;
    for (size_t key = 0; program && key < checker->inputs->key_count; key++) {
        const GArray *tallies = checker->inputs->firsts[variant].digest->tallies;
        for (size_t i = 0; checker->inputs->keys[key] == &key_symbol && i < tallies->len; i++) {
            const Tally *tally = &g_array_index(tallies, Tally, i);
            double samples = tally->image == program ? tally->samples : 0;
            unnamed += is_address_name(tally->values[key]) ? samples : 0;
            all += samples;
        }
    }
    return unnamed / all;
}

static void check_names(const Checker *checker, size_t variant)
{
    const ImageUse *const *programs = checker->builds->programs;
    if (programs[0] && programs[variant] && checker->inputs->firsts[variant].digest->run->window &&
        programs[0]->build == programs[variant]->build)
        return;
    double base = unnamed_share(checker, 0), own = unnamed_share(checker, variant);
    if ((base > MANY_UNNAMED && own == 0) || (own > MANY_UNNAMED && base == 0))
        warn(checker->warnings,
             "%s lacks names that %s has, so functions may seem new or vanished that "
             "are not; install its debug symbols",
             variant_name(checker->inputs, own > base ? variant : 0),
             variant_name(checker->inputs, own > base ? 0 : variant));
}

static void check_key(const Key *key, const Warnings *warnings)
{
    if (key == &key_stall || key == &key_line)
        warn(warnings,
             "--by %s: where a function's code changed, equal %s need not be the "
             "same place; --annotate SYMBOL aligns its instructions",
             key->name, key == &key_line ? "line numbers" : "offsets");
}

void check_soundness(const Builds *builds, const Events *events, const Warnings *warnings)
{
    /* Each returns true once it has said what would hold for the remaining runs too. */
    static bool (*const checks[])(const Checker *, const Digest *) = {
        check_losses, check_throttling, check_causes, check_events, check_processes, check_build};
    const Inputs *inputs = builds->inputs;
    const Checker checker = {inputs, builds, events, warnings};
    const GPtrArray *runs = inputs->experiment->runs;
    for (size_t i = 0; i < runs->len; i++)
        if (run_at(runs, i)->figures.results > 1)
            warn(warnings, "%s: its output has %zu results; the last one is used",
                 run_at(runs, i)->name, run_at(runs, i)->figures.results);
    for (Condition condition = HOST; condition <= CLIENTS; condition++)
        check_condition(&checker, condition, NULL);
    for (size_t i = 0; i < events->names->len; i++) {
        check_condition(&checker, RATE, events->names->pdata[i]);
        check_condition(&checker, PRIVILEGE, events->names->pdata[i]);
    }
    for (size_t check = 0; check < G_N_ELEMENTS(checks); check++)
        for (size_t i = 0; i < events->digests->len; i++)
            if (checks[check](&checker, digest_at(events->digests, i)))
                break;
    for (size_t variant = 1; variant < variant_count(inputs); variant++) {
        check_same_binary(&checker, variant);
        check_names(&checker, variant);
    }
    for (size_t key = 0; builds->differ && key < inputs->key_count; key++)
        check_key(inputs->keys[key], warnings);
}
