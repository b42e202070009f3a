/* Stacks as lists of functions, with the frames that the recording does not show put back. */
#pragma once

#include "image/images.h"

typedef struct {
    const char *name; /* NULL if unknown */
    ModuleId module;
    Image *image;
    const Symbol *symbol; /* or NULL */
    uint64_t address; /* link-time, and zero if unknown, as it is for a frame that was put back */
    bool is_return;   /* `address` is a return address */
    bool is_inlined;  /* inlined into the next frame, whose symbol and address it shares */
    SourceLine call;  /* if it is inlined, where the next frame calls it */
} Frame;

typedef struct Callers Callers;

Callers *callers_new(const Profile *profile, Images *images);
void callers_free(Callers *callers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Callers, callers_free)

typedef struct {
    const Frame *const *frames; /* the sampled function, then its callers */
    size_t depth;
} Frames;

/*
 * At most `most` frames of a sample, and at least one. The list lasts until the next call; each
 * Frame lasts as long as `callers`.
 */
Frames callers_of(Callers *callers, const SampleKey *sample, size_t most, bool with_inlined);

/*
 * The same, as it was at an instruction that ran just before the sample.
 * That is at `address` in `function`: the sampled one, its caller, or one that it had called.
 */
Frames callers_before(Callers *callers, const SampleKey *sample, const Symbol *function,
                      uint64_t address, size_t most, bool with_inlined);

/* The function's name, or failing that the image's. */
static inline const char *frame_name(const Frame *frame, const Profile *profile)
{
    const char *name = frame->name ?: profile_module(profile, frame->module)->name;
    return *name ? name : "[unknown]";
}

/* The caller of what a stack starts with, which is always its next frame; NULL if there is none. */
static inline const char *frames_caller(Frames stack, const Profile *profile)
{
    return stack.depth > 1 ? frame_name(stack.frames[1], profile) : NULL;
}
