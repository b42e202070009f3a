#include "image/callers.h"

/* The frames of one location: those inlined there, then the function itself. */
typedef struct {
    Frame frame;
    GArray *inlined; /* Frame; NULL until asked for */
    Frame callee;    /* of the call before a return address; no symbol if unknown */
    bool knows_callee;
} Place;

struct Callers {
    const Profile *profile;
    Images *images;
    GPtrArray *places;   /* by location */
    GHashTable *earlier; /* the Places of callers_before(), by image and address */
    GPtrArray *list;
};

static void place_free(void *data)
{
    Place *place = data;
    if (place && place->inlined)
        g_array_unref(place->inlined);
    g_free(place);
}

static guint hash_place(const void *place)
{
    return g_int64_hash(&((const Place *)place)->frame.address);
}

static gboolean is_same_place(const void *left, const void *right)
{
    const Frame *a = &((const Place *)left)->frame, *b = &((const Place *)right)->frame;
    return a->image == b->image && a->address == b->address && a->is_return == b->is_return;
}

Callers *callers_new(const Profile *profile, Images *images)
{
    Callers *callers = g_new(Callers, 1);
    *callers = (Callers){profile, images, g_ptr_array_new_with_free_func(place_free),
                         g_hash_table_new_full(hash_place, is_same_place, place_free, NULL),
                         g_ptr_array_new()};
    return callers;
}

void callers_free(Callers *callers)
{
    if (!callers)
        return;
    g_ptr_array_unref(callers->list);
    g_hash_table_unref(callers->earlier);
    g_ptr_array_unref(callers->places);
    g_free(callers);
}

static Place *place_at(Callers *callers, LocationId location)
{
    if (G_UNLIKELY(location >= callers->places->len))
        g_ptr_array_set_size(callers->places, (int)callers->profile->locations.count);
    Place *place = callers->places->pdata[location];
    if (G_LIKELY(place))
        return place;
    const Site *site = images_site(callers->images, location);
    place = callers->places->pdata[location] = g_new0(Place, 1);
    place->frame = (Frame){
        .name = site->name,
        .module = profile_location(callers->profile, location)->module,
        .image = site->image,
        .symbol = site->symbol,
        .address = site->has_address ? site->address : 0,
        .is_return = site->is_return,
    };
    return place;
}

static const GArray *inlined_at(Place *place)
{
    if (place->inlined)
        return place->inlined;
    place->inlined = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(InlineFrame));
    if (place->frame.address)
        image_inline_frames(place->frame.image, place->frame.address - place->frame.is_return,
                            found);
    for (guint i = 0; i < found->len; i++) {
        Frame frame = place->frame;
        frame.name = g_array_index(found, InlineFrame, i).name;
        frame.is_inlined = true;
        frame.call = g_array_index(found, InlineFrame, i).call;
        g_array_append_val(place->inlined, frame);
    }
    return place->inlined;
}

static const Frame *callee_of(Place *place)
{
    const Frame *frame = &place->frame;
    if (!place->knows_callee && frame->address) {
        const Symbol *callee = image_callee_before(frame->image, frame->address);
        /* A PLT stub does not say which function it led to. */
        if (callee && !g_str_has_suffix(callee->name, "@plt"))
            place->callee = (Frame){callee->name, frame->module, frame->image, callee};
    }
    place->knows_callee = true;
    return place->callee.symbol ? &place->callee : NULL;
}

/*
 * A function that is interrupted without a frame of its own hides its caller from a walk of frame
 * pointers. The next return address still follows the call of that caller, which gives it away.
 */
static const Frame *hidden_between(const Frame *inner, Place *outer)
{
    if (inner->is_return || !outer->frame.is_return)
        return NULL;
    const Frame *callee = callee_of(outer);
    if (!callee || callee->symbol == inner->symbol)
        return NULL;
    bool is_same_image = callee->image == inner->image;
    if (is_same_image &&
        (!inner->symbol || image_other_part(inner->image, inner->symbol) == callee->symbol))
        return NULL;
    return callee;
}

static void append(Callers *callers, Place *place, bool with_inlined)
{
    const GArray *inlined = with_inlined ? inlined_at(place) : NULL;
    for (guint i = 0; inlined && i < inlined->len; i++)
        g_ptr_array_add(callers->list, &g_array_index(inlined, Frame, i));
    g_ptr_array_add(callers->list, &place->frame);
}

/* Appends the sample's callers, without the nearest if that is `left_out`. */
static Frames append_callers(Callers *callers, const SampleKey *sample, const Symbol *left_out,
                             size_t most, bool with_inlined)
{
    GPtrArray *list = callers->list;
    Stack stack = profile_stack(callers->profile, sample->stack);
    const Place *inner = place_at(callers, sample->location);
    for (uint32_t i = 0; i < stack.depth && list->len < most; i++) {
        Place *outer = place_at(callers, stack.frames[i]);
        const Frame *hidden =
            stack.flags & STACK_FRAME_POINTERS ? hidden_between(&inner->frame, outer) : NULL;
        bool skips = i == 0 && left_out && (hidden ?: &outer->frame)->symbol == left_out;
        if (hidden && !skips)
            g_ptr_array_add(list, (void *)hidden);
        if (hidden || !skips)
            append(callers, outer, with_inlined);
        inner = outer;
    }
    return (Frames){(const Frame *const *)list->pdata, MIN(list->len, MAX(most, 1))};
}

Frames callers_of(Callers *callers, const SampleKey *sample, size_t most, bool with_inlined)
{
    g_ptr_array_set_size(callers->list, 0);
    append(callers, place_at(callers, sample->location), with_inlined);
    return append_callers(callers, sample, NULL, most, with_inlined);
}

static Place *earlier_place(Callers *callers, Frame frame)
{
    Place key = {frame}, *place = g_hash_table_lookup(callers->earlier, &key);
    if (!place)
        g_hash_table_add(callers->earlier, place = g_memdup2(&key, sizeof key));
    return place;
}

Frames callers_before(Callers *callers, const SampleKey *sample, const Symbol *function,
                      uint64_t address, size_t most, bool with_inlined)
{
    Frame sampled = place_at(callers, sample->location)->frame;
    bool is_own = function == sampled.symbol;
    bool has_returned = !is_own && image_callee_before(sampled.image, sampled.address);
    const char *name = is_own ? sampled.name : *function->name ? function->name : NULL;
    Frame earlier = {name, sampled.module, sampled.image, function, address};
    g_ptr_array_set_size(callers->list, 0);
    append(callers, earlier_place(callers, earlier), with_inlined);
    sampled.is_return = true;
    if (has_returned)
        append(callers, earlier_place(callers, sampled), with_inlined);
    return append_callers(callers, sample, is_own || has_returned ? NULL : function, most,
                          with_inlined);
}
