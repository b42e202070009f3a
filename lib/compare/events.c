#include "compare/events.h"

#include <string.h>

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
static const char *event_stem(StringPool *strings, const Digest *digest, size_t index)
{
    const char *name = digest_event_at(digest, index)->event.name;
    size_t length = event_stem_length(name);
    for (size_t i = 0; i < digest->events->len; i++) {
        const EventTotal *other = digest_event_at(digest, i);
        if (i != index && other->period > 0 && event_stem_length(other->event.name) == length &&
            strncmp(other->event.name, name, length) == 0)
            return name;
    }
    return string_pool_printf(strings, "%.*s", (int)length, name);
}

static bool variant_has_event(const Inputs *inputs, size_t variant, const char *matched)
{
    for (size_t i = 0; i < inputs->profiled->len; i++) {
        const Digest *digest = digest_at(inputs->profiled, i);
        if (digest->run->variant->index == variant && digest_event(digest, matched))
            return true;
    }
    return false;
}

static bool is_shared(const Inputs *inputs, const char *matched)
{
    for (size_t variant = 1; variant < variant_count(inputs); variant++)
        if (variant_has_event(inputs, variant, matched))
            return variant_has_event(inputs, 0, matched);
    return false;
}

static void rename_event(const Inputs *inputs, const char *from, const char *to)
{
    for (size_t i = 0; i < inputs->profiled->len; i++) {
        const Digest *digest = digest_at(inputs->profiled, i);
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

/* If a variant has no event of the baseline's, pairs the first of each and returns true. */
static bool pair_unlike_events(const Inputs *inputs, size_t variant, const Warnings *warnings)
{
    const Digest *digest = inputs->firsts[variant].digest;
    const EventTotal *base = first_sampled(inputs->firsts[0].digest);
    const EventTotal *own = digest ? first_sampled(digest) : NULL;
    if (!base || !own)
        return false;
    for (size_t i = 0; i < digest->events->len; i++) {
        const char *matched = digest_event_at(digest, i)->matched;
        if (matched && variant_has_event(inputs, 0, matched))
            return false;
    }
    if (!is_nameless(&base->event) && !is_nameless(&own->event))
        warn(warnings,
             "different events: %s counts %s but %s counts %s, so only their shares are "
             "compared; record both with the same event",
             variant_name(inputs, 0), base->event.name, variant_name(inputs, variant),
             own->event.name);
    else
        warn(warnings, "%s does not name its event; it is taken to be %s",
             variant_name(inputs, is_nameless(&own->event) ? variant : 0),
             is_nameless(&own->event) ? base->event.name : own->event.name);
    if (g_str_equal(base->matched, NAMELESS_EVENT))
        rename_event(inputs, base->matched, own->matched);
    else
        rename_event(inputs, own->matched, base->matched);
    return true;
}

static void list_events(const Inputs *inputs, const Digest *digest, GPtrArray *names,
                        const Warnings *warnings)
{
    const Variant *variant = digest->run->variant;
    for (size_t i = 0; i < digest->events->len; i++) {
        const char *matched = digest_event_at(digest, i)->matched;
        if (!matched || g_ptr_array_find(names, matched, NULL))
            continue;
        if (is_shared(inputs, matched)) {
            g_ptr_array_add(names, (char *)matched);
            continue;
        }
        warn(warnings, "different events: %s has %s, which %s lacks; it is left out", variant->name,
             matched, variant->index ? "the baseline" : "every other variant");
        rename_event(inputs, matched, NULL);
    }
}

/* In a window of time, an event that another run has may just have had no samples. */
static bool is_only_quiet(const Inputs *inputs, const Digest *digest, size_t index)
{
    for (size_t i = 0; digest->run->window && i < inputs->profiled->len; i++) {
        const Digest *other = digest_at(inputs->profiled, i);
        if (index < other->events->len && digest_event_at(other, index)->period > 0 &&
            digest_event_at(other, index)->event.name == digest_event_at(digest, index)->event.name)
            return true;
    }
    return false;
}

Events match_events(Inputs *inputs, const Warnings *warnings)
{
    Events events = {g_ptr_array_new(), g_ptr_array_new()};
    if (!inputs->profiled->len || !inputs->firsts[0].digest || variant_count(inputs) == 1)
        return events;
    for (size_t i = 0; i < inputs->profiled->len; i++) {
        const Digest *digest = digest_at(inputs->profiled, i);
        for (size_t event = 0; event < digest->events->len; event++)
            if (digest_event_at(digest, event)->period > 0 || is_only_quiet(inputs, digest, event))
                digest_event_at(digest, event)->matched =
                    event_stem(inputs->experiment->strings, digest, event);
    }
    for (size_t variant = 1; variant < variant_count(inputs); variant++)
        events.differ |= pair_unlike_events(inputs, variant, warnings);
    for (size_t i = 0; i < inputs->profiled->len; i++)
        list_events(inputs, digest_at(inputs->profiled, i), events.names, warnings);
    if (events.names->len)
        g_ptr_array_extend(events.digests, inputs->profiled, NULL, NULL);
    return events;
}
