/* What a recording says was mapped, and which module of the profile that is. */
#pragma once

#include "read/perf/format/recording.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    uint32_t generation; /* of the inode; zero if unknown */
    FileCheck check;
    BuildId build_id;
    StringId path;
    ModuleId module;      /* zero for data */
    bool is_inode_reused; /* it holds something else by now */
    bool in_kernel;
    bool is_data;
    bool is_shared;
    bool is_symbol; /* one function that the kernel generated, named by `path` */
} Mapping;

/* From an MMAP, MMAP2 or KSYMBOL record. False if it is damaged. */
bool mapping_parse(Record *record, StringPool *strings, Mapping *mapping, int32_t *pid);

bool path_is_anonymous(const char *path);

/* Whether it maps a file, at `path`, as the code of a process. */
bool mapping_is_file_code(const Mapping *mapping, const char *path);

/* Sets the mapping's module, adding that to the profile. */
void mapping_find_module(Mapping *mapping, const Recording *recording, int32_t pid);

/* The location of a run-time address in a mapping of code. */
Location mapping_locate(const Mapping *mapping, const Profile *profile, uint64_t address);
