#include "fields/path.h"

#include <string.h>

/* Unions within unions multiply the ways to try. */
enum { MOST_TRIES = 2048, MOST_BIT_FIELDS = 128, SMALLEST_VECTOR = 16 };

typedef struct {
    int64_t size;
    Type *goal; /* where to stop, or NULL to go on to a scalar */
    const char *source;
    int tries;
} Search;

static Fit descend(Search *search, Type *type, int64_t offset, int64_t stride, Path *path);

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static bool mentions(const char *source, const char *member)
{
    if (!source || !member || !*member)
        return false;
    for (const char *at = source; (at = strstr(at, member)); at++)
        if (at > source && (at[-1] == '.' || at[-1] == '>') &&
            !is_word_character(at[strlen(member)]))
            return true;
    return false;
}

static int count_mentions(const Path *path, int first, const char *source)
{
    int count = 0;
    for (int i = first; i < path->length; i++)
        count += path->steps[i].part && mentions(source, path->steps[i].part->name);
    return count;
}

bool path_has_member(const Path *path)
{
    for (int i = 0; i < path->length; i++)
        if (path->steps[i].part && path->steps[i].part->name)
            return true;
    return false;
}

bool path_is_mentioned(const Path *path, const char *source)
{
    int last = path->length - 1;
    while (last >= 0 && !path->steps[last].part)
        last--;
    return last >= 0 && count_mentions(path, last, source) > 0;
}

static Fit stop_at(Type *type, int64_t offset, Fit fit, Path *path)
{
    path->leaf = type;
    path->leaf_offset = offset;
    return fit;
}

static Fit enter_part(Search *search, Type *type, const Part *part, int64_t offset, int64_t stride,
                      Path *path)
{
    path->steps[path->length++] = (Step){type, offset, part};
    Fit fit = descend(search, part->type, offset - part->offset, stride, path);
    path->length -= fit == FIT_NONE;
    return fit;
}

static Fit fit_scalar(const Search *search, Type *type, int64_t offset, int64_t stride, Path *path)
{
    if (search->goal || offset + search->size > type->size)
        return FIT_NONE;
    bool is_whole = search->size == type->size;
    /* A stride too small to choose between members is what is left of an unknown multiple. */
    if (stride)
        return is_whole && stride < type->size ? stop_at(type, 0, FIT_DOUBTFUL, path) : FIT_NONE;
    Fit partly = type->kind == TYPE_POINTER && search->size > 1 ? FIT_DOUBTFUL : FIT_LOOSE;
    return stop_at(type, offset, is_whole ? FIT_EXACT : partly, path);
}

static Fit fit_array(Search *search, Type *type, int64_t offset, int64_t stride, Path *path)
{
    Type *element = type_target(type);
    int64_t index = offset / element->size, within = offset % element->size;
    bool is_bounded = type->count > 1;
    if (is_bounded && offset + search->size > type->size)
        return FIT_NONE;
    /* An index that starts far along may as well be a negative one into whatever follows. */
    bool is_far = is_bounded ? 2 * index >= type->count : index > 0;
    Fit best = stride && is_far ? FIT_DOUBTFUL : FIT_EXACT;
    path->steps[path->length++] = (Step){type, offset};
    Fit fit = descend(search, element, within, stride % element->size ? stride : 0, path);
    if (fit == FIT_NONE && !search->goal && !within && stride % element->size == 0 &&
        search->size % element->size == 0)
        fit = stop_at(type, offset, element->size == 1 ? FIT_DOUBTFUL : FIT_LOOSE, path);
    path->length -= fit == FIT_NONE;
    return MIN(fit, best);
}

/* The last part that starts at `offset` or before, or NULL. */
static const Part *part_up_to(const Part *parts, guint count, int64_t offset)
{
    guint low = 0, high = count;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (parts[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &parts[low - 1] : NULL;
}

/* Compilers read as much around a bit field as suits them. */
static Fit fit_bit_fields(Search *search, Type *type, const Part *last, int64_t offset, Path *path)
{
    guint count, touched = 0, mentioned = 0;
    const Part *parts = type_parts(type, &count), *only = NULL, *named = NULL;
    for (ptrdiff_t i = last - parts; i >= 0 && touched < MOST_BIT_FIELDS; i--) {
        if (parts[i].offset + parts[i].size <= offset)
            break;
        touched++;
        only = &parts[i];
        if (mentions(search->source, only->name)) {
            mentioned++;
            named = only;
        }
    }
    if (!touched || offset + search->size > type->size)
        return FIT_NONE;
    const Part *part = touched == 1 ? only : mentioned == 1 ? named : NULL;
    if (part && part->bits)
        path->steps[path->length++] = (Step){type, offset, part};
    else
        path->is_ambiguous = true;
    return stop_at(type, offset, FIT_LOOSE, path);
}

static Fit fit_struct(Search *search, Type *type, int64_t offset, int64_t stride, Path *path)
{
    guint count;
    const Part *parts = type_parts(type, &count);
    const Part *part = part_up_to(parts, count, offset);
    const Part *last = part_up_to(parts, count, offset + search->size - 1);
    if (part && (part->bits || last->bits))
        return stride || search->goal ? FIT_NONE : fit_bit_fields(search, type, last, offset, path);

    /* In array[i - 1], the constant is folded into the offset of the array. */
    const Part *next = part && part + 1 < parts + count ? part + 1 : NULL;
    if (stride && next && next->type->kind == TYPE_ARRAY && part->type->kind != TYPE_ARRAY &&
        type_target(next->type)->size == stride && offset + stride >= next->offset &&
        !type_has_members(part->type))
        return enter_part(search, type, next, offset + stride, stride, path) ? FIT_DOUBTFUL
                                                                             : FIT_NONE;

    bool is_inside = part && (offset + search->size <= part->offset + part->size ||
                              (!next && type_is_open_ended(type)));
    Fit fit = is_inside ? enter_part(search, type, part, offset, stride, path) : FIT_NONE;
    if (fit == FIT_NONE && !search->goal && !offset && !stride && search->size == type->size)
        return stop_at(type, 0, FIT_LOOSE, path);
    /* Neighbours may be compared or copied at once. */
    if (fit == FIT_NONE && !search->goal && !stride && part && part->offset == offset &&
        !is_inside && offset + search->size <= type->size) {
        path->steps[path->length++] = (Step){type, offset, part};
        return stop_at(part->type, 0, FIT_DOUBTFUL, path);
    }
    return fit;
}

/*
 * An exact fit is no better than a loose one, since compilers narrow their loads. An array of bytes
 * is most often there to pad the union.
 */
static int merit_of(const Search *search, const Path *path, int first)
{
    Type *type = path->steps[first].part->type;
    bool is_padding = type->kind == TYPE_ARRAY && type_target(type)->size == 1;
    int merit = path->fit == FIT_DOUBTFUL ? 1 : is_padding ? 2 : 3;
    return 4 * count_mentions(path, first, search->source) + merit;
}

static bool is_whole_struct(const Path *path)
{
    const Part *last = path->steps[path->length - 1].part;
    return type_has_members(path->leaf) && !(last && last->bits);
}

static Fit fit_union(Search *search, Type *type, int64_t offset, int64_t stride, Path *path)
{
    guint count;
    const Part *parts = type_parts(type, &count);
    Path best;
    int best_merit = 0, ties = 0;
    for (guint i = 0; i < count && search->tries <= MOST_TRIES; i++) {
        Path trial = *path;
        if (offset >= parts[i].size && !type_is_open_ended(parts[i].type))
            continue;
        trial.fit = enter_part(search, type, &parts[i], offset, stride, &trial);
        /* Some struct in a union has the size of any block that is copied. */
        if (trial.fit && !search->goal && !trial.is_ambiguous && is_whole_struct(&trial))
            trial.fit = FIT_DOUBTFUL;
        int merit = trial.fit ? merit_of(search, &trial, path->length) : -1;
        ties = merit > best_merit ? 0 : ties + (merit == best_merit);
        if (merit > best_merit) {
            best = trial;
            best_merit = merit;
        }
    }
    if (!best_merit || search->tries > MOST_TRIES)
        return FIT_NONE;
    if (!ties || search->goal) {
        *path = best;
        return best.fit;
    }
    path->is_ambiguous = true;
    return stop_at(type, offset, MIN(best.fit, FIT_LOOSE), path);
}

/* Leaves the path as it was if nothing fits. */
static Fit descend(Search *search, Type *type, int64_t offset, int64_t stride, Path *path)
{
    if (search->goal && !offset && !stride && type_equal(type, search->goal))
        return stop_at(type, 0, FIT_EXACT, path);
    if (offset < 0 || path->length == LONGEST_PATH || ++search->tries > MOST_TRIES)
        return FIT_NONE;
    switch (type->kind) {
    case TYPE_SCALAR:
    case TYPE_POINTER:
        return fit_scalar(search, type, offset, stride, path);
    case TYPE_ARRAY:
        return fit_array(search, type, offset, stride, path);
    case TYPE_STRUCT:
        return fit_struct(search, type, offset, stride, path);
    case TYPE_UNION:
        return fit_union(search, type, offset, stride, path);
    default:
        return FIT_NONE;
    }
}

/* Past either end of a struct may lie its neighbours in an array, or a header, or a payload. */
static Fit fit_neighbour(TypedAccess access)
{
    if (!type_has_members(access.type))
        return FIT_EXACT;
    int64_t span = MAX(access.stride, access.type->size);
    bool is_stepping = access.stride && access.stride % access.type->size == 0;
    return access.offset < span && access.offset >= (is_stepping ? -span : 0) ? FIT_EXACT
                                                                              : FIT_DOUBTFUL;
}

/* Several whole numbers at once, through a pointer to them. Bytes might be anything. */
static bool is_vector_of(TypedAccess access)
{
    int64_t size = access.type->size;
    return !access.is_single && access.type->kind == TYPE_SCALAR && size > 1 && !access.offset &&
           !access.stride && access.size >= SMALLEST_VECTOR && access.size > size &&
           access.size % size == 0;
}

static void search_path(Search *search, TypedAccess access, Path *path)
{
    int64_t size = access.type->size;
    Fit best = FIT_EXACT;
    path->length = 0;
    path->is_indexed = path->is_ambiguous = false;
    if (!access.is_single && size && (access.offset < 0 || !type_is_open_ended(access.type))) {
        bool is_stepping = access.stride && access.stride % size == 0;
        best = fit_neighbour(access);
        path->is_indexed = is_stepping || access.offset < 0 || access.offset >= size;
        access.offset = (access.offset % size + size) % size;
        access.stride = is_stepping ? 0 : access.stride;
    }
    if (!search->goal && is_vector_of(access)) {
        path->is_indexed = true;
        path->fit = stop_at(access.type, 0, FIT_LOOSE, path);
        return;
    }
    Fit fit = access.offset > INT64_MAX / 4
                  ? FIT_NONE
                  : descend(search, access.type, access.offset, access.stride, path);
    path->fit = MIN(fit, best);
}

void path_find(TypedAccess access, const char *source, Path *path)
{
    search_path(&(Search){.size = access.size, .source = source}, access, path);
    if (path->fit == FIT_DOUBTFUL && !path->is_ambiguous && path_is_mentioned(path, source))
        path->fit = FIT_LOOSE;
}

bool access_starts_type(TypedAccess access, Type *inner)
{
    Path path;
    search_path(&(Search){.size = 1, .goal = inner}, access, &path);
    return path.fit == FIT_EXACT;
}
