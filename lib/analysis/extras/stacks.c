/* Every stack, as a tree of calls with the samples at its leaves. */
#include "analysis/extras/extras.h"
#include "analysis/filter.h"
#include "analysis/keys.h"
#include "base/error.h"
#include "base/text.h"

#define NONE NOT_INTERNED

/* A place in the code, and the innermost frame that stands for it. */
typedef struct {
    uint64_t name;
    uint64_t address;
    ModuleId module;
    LocationId location; /* where the sample itself fell, since text may give that a line */
    uint32_t frame;
} Place;

typedef struct {
    uint64_t address;
    StringId name;
    ModuleId module;
    StringId file;
    uint32_t line;
    uint32_t outer;
    uint32_t padding;
} FrameKey;

typedef struct {
    uint32_t caller;
    uint32_t frame;
} Call;

typedef struct {
    EventId event;
    uint32_t call;
    StringId values[MOST_KEYS];
    Sum samples;
    Sum period;
} Leaf;

typedef struct {
    Analysis *analysis;
    const Query *query;
    const Key *keys[MOST_KEYS];
    size_t key_count;
    bool is_blamed;
    Interner places;
    Interner frames;
    Interner calls;
    Interner leaves;
} Stacker;

static uint32_t add_frame(Stacker *stacker, const Place *place, const char *name, SourceLine line,
                          uint32_t outer)
{
    StringPool *strings = stacker->analysis->strings;
    FrameKey key = {.name = string_pool_id(strings, name), .module = place->module, .outer = outer};
    if (stacker->query->wants & WANT_LINES) {
        key.address = place->address;
        key.file = string_pool_id(strings, line.file);
        key.line = line.line;
    }
    return interner_add(&stacker->frames, &key, sizeof key);
}

static SourceLine line_at(const Stacker *stacker, const Place *place, Image *image)
{
    if (!(stacker->query->wants & WANT_LINES))
        return (SourceLine){0};
    if (place->location)
        return images_line(stacker->analysis->images, place->location);
    return place->address ? image_line_at(image, place->address) : (SourceLine){0};
}

/* Each function that has another inlined into it is at the line of that call. */
static uint32_t add_frames(Stacker *stacker, const Place *place, const Frame *frame)
{
    g_autoptr(GArray) inlined = g_array_new(FALSE, FALSE, sizeof(InlineFrame));
    if (stacker->query->with_inlined && place->address)
        image_inline_frames(frame->image, place->address, inlined);
    const char *name = frame_name(frame, stacker->analysis->profile);
    uint32_t outer = NONE;
    for (guint i = inlined->len; i-- > 0;) {
        const InlineFrame *inner = &g_array_index(inlined, InlineFrame, i);
        outer = add_frame(stacker, place, name, inner->call, outer);
        name = inner->name ?: "[unknown]";
    }
    return add_frame(stacker, place, name, line_at(stacker, place, frame->image), outer);
}

static uint32_t add_call(Stacker *stacker, uint32_t caller, const Frame *frame, LocationId location)
{
    Place key = {(uintptr_t)frame->name, frame->address ? frame->address - frame->is_return : 0,
                 frame->module, location};
    uint32_t known = stacker->places.count;
    uint32_t id = interner_add(&stacker->places, &key, offsetof(Place, frame));
    Place *place = interner_item(&stacker->places, id);
    if (id == known)
        place->frame = add_frames(stacker, place, frame);
    return interner_add(&stacker->calls, &(Call){caller, place->frame}, sizeof(Call));
}

static uint32_t caller_of(const Stacker *stacker, uint32_t call)
{
    return ((const Call *)interner_item(&stacker->calls, call))->caller;
}

/* The stack as it was at the blamed instruction. `caller` is that of the sampled function. */
static uint32_t add_blamed_call(Stacker *stacker, uint32_t caller, const Frame *sampled,
                                const Symbol *calling, const Suspect *suspect)
{
    const char *name = suspect->symbol->name;
    Frame frame = *sampled;
    if (suspect->symbol != sampled->symbol) {
        frame.is_return = true;
        if (image_callee_before(sampled->image, sampled->address))
            caller = add_call(stacker, caller, &frame, 0);
        else if (suspect->symbol == calling)
            caller = caller_of(stacker, caller);
        frame.name = *name ? name : NULL;
    }
    frame.address = suspect->instruction->address;
    frame.is_return = false;
    return add_call(stacker, caller, &frame, 0);
}

static void add_leaf(Stacker *stacker, uint32_t call, Portion portion)
{
    Leaf key = {portion.count->key.event, call};
    for (size_t i = 0; i < stacker->key_count; i++) {
        const char *value = stacker->keys[i]->value(stacker->analysis, stacker->query, &portion);
        if (!value)
            return;
        key.values[i] = string_pool_id(stacker->analysis->strings, value);
    }
    Leaf *leaf = interner_get(&stacker->leaves, &key, offsetof(Leaf, samples));
    double share = portion.suspect ? portion.suspect->share : 1;
    sum_add_share(&leaf->samples, portion.count->amount.samples, share);
    sum_add_share(&leaf->period, portion.count->amount.period, share);
}

static void add_count(Stacker *stacker, const Count *count)
{
    Analysis *analysis = stacker->analysis;
    Suspects suspects =
        stacker->is_blamed ? blame_sample(analysis->blame, &count->key) : (Suspects){0};
    Frames stack = callers_of(analysis->callers, &count->key, SIZE_MAX, false);
    const Frame *sampled = stack.frames[0];
    const Symbol *calling = stack.depth > 1 ? stack.frames[1]->symbol : NULL;
    uint32_t caller = NONE;
    for (size_t i = stack.depth; i-- > 1;)
        caller = add_call(stacker, caller, stack.frames[i], 0);
    if (suspects.count == 0)
        add_leaf(stacker, add_call(stacker, caller, sampled, count->key.location),
                 (Portion){count});
    for (uint32_t i = 0; i < suspects.count; i++) {
        const Suspect *suspect = &suspects.suspects[i];
        uint32_t call = suspect->instruction->address == sampled->address
                            ? add_call(stacker, caller, sampled, count->key.location)
                            : add_blamed_call(stacker, caller, sampled, calling, suspect);
        add_leaf(stacker, call, (Portion){count, suspect});
    }
}

static bool choose_keys(Stacker *stacker, GError **error)
{
    const Query *query = stacker->query;
    stacker->is_blamed = (query->wants & WANT_LINES) && !query->raw;
    const Key *keys[MOST_KEYS];
    size_t count;
    if (!keys_prepare(stacker->analysis, query, keys, &count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const Key *key = keys[i];
        /* A stack says these already. */
        if (key != &key_stack && key != &key_symbol && key != &key_caller)
            stacker->keys[stacker->key_count++] = key;
        stacker->is_blamed |= key_is_blamed(key, query);
        /* The labels of lines are settled only once all have been seen. */
        if (key == &key_line)
            groups_free(groups_by(stacker->analysis, query, (const char *[]){"line", NULL}, NULL));
    }
    return true;
}

static const char *unit_of(const Event *event)
{
    if (event->shares_only)
        return "share";
    return event->kind == EVENT_WAIT ? "wait" : event->in_nanoseconds ? "nanoseconds" : "count";
}

static bool has_uneven_periods(const Profile *profile, EventId event)
{
    double usual = NAN;
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        if (count->key.event != event)
            continue;
        double period = (double)count->amount.period / (double)count->amount.samples;
        if (islessgreater(period, usual))
            return true;
        usual = isnan(period) ? usual : period;
    }
    return false;
}

static void tabulate_events(Result *result, const Stacker *stacker, const Amount *totals)
{
    static const Column columns[] = {
        {"event"},
        {"unit"},
        {"samples", .type = COLUMN_COUNT},
        {"period", .type = COLUMN_COUNT},
        {"nanoseconds", .type = COLUMN_COUNT},
        {"uneven", .type = COLUMN_COUNT},
    };
    const Profile *profile = stacker->analysis->profile;
    Table *table = result_add_table(result, "events", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (EventId id = 0; id < profile->events->len; id++) {
        const Event *event = profile_event(profile, id);
        table_add_row(table);
        table_set_text(table, "event", event->name);
        table_set_text(table, "unit", unit_of(event));
        table_set_whole(table, "samples", totals[id].samples);
        table_set_whole(table, "period", totals[id].period);
        table_set_whole(table, "nanoseconds", profile->origin.duration);
        table_set_whole(table, "uneven", has_uneven_periods(profile, id));
        double elided = percent_of((double)event->elided_period, (double)totals[id].period);
        if (elided > 0 && extras_replace_view(stacker->query))
            diagnose(result->diagnostics, SEVERITY_WARNING,
                     "%s leaves out %s%% of its samples; other tools will show shares of the rest",
                     profile->origin.name, text_decimal(elided, 2).text);
    }
    table_add_note(table, "%s",
                   stacker->is_blamed ? "Samples are on the instructions that they waited for."
                                      : "Samples are where they fell.");
}

static void set_index(Table *table, const char *column, uint32_t index)
{
    if (index != NONE)
        table_set_whole(table, column, index);
}

static const char *kind_of(const Module *module)
{
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE)
        return "kernel";
    return module->is_program || !*module->name ? "program" : "library";
}

static void tabulate_frames(Result *result, const Stacker *stacker)
{
    static const Column columns[] = {
        [FRAME_SYMBOL] = {"symbol"},
        [FRAME_IMAGE] = {"image"},
        [FRAME_KIND] = {"kind"},
        [FRAME_OUTER] = {"outer", .type = COLUMN_ID},
        [FRAME_PATH] = {"path"},
        [FRAME_BUILD_ID] = {"build_id"},
        [FRAME_ADDRESS] = {"address", .type = COLUMN_ADDRESS},
        [FRAME_FILE] = {"file"},
        [FRAME_LINE] = {"line", .type = COLUMN_ID},
    };
    const StringPool *strings = stacker->analysis->strings;
    Table *table = result_add_table(result, "frames", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (uint32_t id = 0; id < stacker->frames.count; id++) {
        const FrameKey *frame = interner_item(&stacker->frames, id);
        const Module *module = profile_module(stacker->analysis->profile, frame->module);
        table_add_row(table);
        table_set_text(table, "symbol", string_pool_text(strings, frame->name));
        table_set_text(table, "image", module->name);
        table_set_text(table, "kind", kind_of(module));
        set_index(table, "outer", frame->outer);
        if (!(stacker->query->wants & WANT_LINES))
            continue;
        table_set_text(table, "path", module->path ?: module->name);
        table_set_text(table, "build_id", build_id_text(&module->build_id).text);
        table_set_whole(table, "address", frame->address);
        table_set_text(table, "file", string_pool_text(strings, frame->file));
        table_set_whole(table, "line", frame->line);
    }
}

static void tabulate_calls(Result *result, const Stacker *stacker)
{
    Table *table = result_add_table(result, "calls", FOR_MACHINES);
    table_add_column(table, (Column){"caller", .type = COLUMN_ID});
    table_add_column(table, (Column){"frame", .type = COLUMN_ID});
    for (uint32_t id = 0; id < stacker->calls.count; id++) {
        const Call *call = interner_item(&stacker->calls, id);
        table_add_row(table);
        set_index(table, "caller", call->caller);
        set_index(table, "frame", call->frame);
    }
}

static int compare_leaves(const void *left, const void *right, void *calls)
{
    const Leaf *a = left, *b = right;
    const Call *here = interner_item(calls, a->call), *there = interner_item(calls, b->call);
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    if (here->frame != there->frame)
        return here->frame < there->frame ? -1 : 1;
    return memcmp(a->values, b->values, sizeof a->values);
}

/* Rounds a sum, and hands what that gained or lost on to the next. */
static uint64_t round_with_carry(Sum sum, double *carry)
{
    double rounded = fmin(fmax(round(sum.split + *carry), 0), 0x1p63);
    *carry += sum.split - rounded;
    return sum.whole + (uint64_t)rounded;
}

/* Sorted, so that the carry keeps the total of each place within one, and that of all exact. */
static void tabulate_leaves(Result *result, Stacker *stacker)
{
    static const char *const names[LEAF_KEYS] = {"event", "call", "samples", "period"};
    Table *table = result_add_table(result, "leaves", FOR_MACHINES);
    for (size_t i = 0; i < LEAF_KEYS; i++)
        table_add_column(table, (Column){names[i], .type = COLUMN_ID});
    for (size_t i = 0; i < stacker->key_count; i++)
        table_add_column(table, key_column(stacker->keys[i]));
    g_autoptr(GArray) leaves =
        interner_list(&stacker->leaves, g_array_new(FALSE, FALSE, sizeof(Leaf)));
    g_array_sort_with_data(leaves, compare_leaves, &stacker->calls);
    double samples_carry = 0, period_carry = 0;
    for (guint id = 0; id < leaves->len; id++) {
        const Leaf *leaf = &g_array_index(leaves, Leaf, id);
        table_add_row(table);
        table_set_whole(table, "event", leaf->event);
        table_set_whole(table, "call", leaf->call);
        table_set_whole(table, "samples", round_with_carry(leaf->samples, &samples_carry));
        table_set_whole(table, "period", round_with_carry(leaf->period, &period_carry));
        for (size_t i = 0; i < stacker->key_count; i++)
            table_set_text(table, stacker->keys[i]->name,
                           string_pool_text(stacker->analysis->strings, leaf->values[i]));
    }
}

bool extras_add_stacks(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    Stacker stacker = {analysis, query};
    g_auto(Selection) selection = {0};
    if (!choose_keys(&stacker, error) ||
        !selection_init(&selection, analysis, &query->filters, error))
        return false;
    interner_init(&stacker.places, offsetof(Place, frame), sizeof(Place));
    interner_init(&stacker.frames, sizeof(FrameKey), sizeof(FrameKey));
    interner_init(&stacker.calls, sizeof(Call), sizeof(Call));
    interner_init(&stacker.leaves, offsetof(Leaf, samples), sizeof(Leaf));
    for (guint i = 0; i < selection.counts->len; i++)
        add_count(&stacker, selection.counts->pdata[i]);
    tabulate_events(result, &stacker, selection.totals);
    tabulate_frames(result, &stacker);
    tabulate_calls(result, &stacker);
    tabulate_leaves(result, &stacker);
    interner_clear(&stacker.leaves);
    interner_clear(&stacker.calls);
    interner_clear(&stacker.frames);
    interner_clear(&stacker.places);
    return true;
}
