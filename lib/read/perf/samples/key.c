#include "read/perf/samples/key.h"

#include "profile/slices.h"

typedef struct {
    uint64_t data_source;
    StringId name;
} Level;

void key_reader_init(KeyReader *reader, Profile *profile, const Tasks *tasks, const CodeView *code)
{
    *reader = (KeyReader){resolver_new(tasks, profile), .machine = code->machine};
    if (profile->kept & (KEEP_CALLER | KEEP_STACK))
        reader->stacks = stack_reader_new(reader->resolver, code);
    if (profile->kept & KEEP_ACCESS)
        reader->accesses = access_reader_new(reader->resolver, code);
    interner_init(&reader->levels, sizeof(uint64_t), sizeof(Level));
}

void key_reader_clear(KeyReader *reader)
{
    interner_clear(&reader->levels);
    access_reader_free(reader->accesses);
    stack_reader_free(reader->stacks);
    resolver_free(reader->resolver);
}

static StringId level_of(KeyReader *reader, uint64_t data_source)
{
    uint32_t known = reader->levels.count;
    Level *level = interner_get(&reader->levels, &data_source, sizeof data_source);
    if (reader->levels.count > known) {
        g_autofree char *name = level_name(data_source);
        level->name = string_pool_id(reader->resolver->profile->strings, name);
    }
    return level->name;
}

SampleKey key_of_sample(KeyReader *reader, const Sample *sample)
{
    const Task *task = resolve_task(reader->resolver, sample->pid, sample->tid, sample->moment);
    SpaceId space = task_space(task, sample->mode);
    SampleKey key = {
        .event = sample->attr->event,
        .thread = task->thread,
        .cpu = sample->cpu,
        .location = resolve_location(reader->resolver, space, sample->ip, false),
        .flags = (sample->is_exact ? SAMPLE_EXACT : 0) |
                 (sample_has_faulted(sample, reader->machine) ? SAMPLE_FAULTED : 0),
        .time = slice_at(&reader->resolver->profile->origin, sample->time),
    };
    SavedFrames saved;
    saved.count = 0;
    bool may_sleep = sample->mode == MODE_KERNEL || sample->attr->marker;
    if (reader->stacks)
        key.stack = stack_of_sample(reader->stacks, task, sample,
                                    reader->accesses && may_sleep ? &saved : NULL);
    if (sample->data_source)
        key.level = level_of(reader, sample->data_source);
    if (reader->accesses && sample->attr->fields & ACCESS_FIELDS)
        key.access = access_of_sample(reader->accesses, task, sample, &key, &saved);
    return key;
}
