/* Names for data that stay the same from one run or build to the next. */
#pragma once

#include "image/images.h"

/* These give texts to be freed. */

/*
 * The mapping or module that memory is part of, without the numbers that a run makes up:
 * "PostgreSQL.N", "shared memory", "libc.so.6".
 */
char *data_region(const Profile *profile, const Access *access);

/* Whether that is a module's or a mapping's own name, and not just the kind of memory. */
bool data_region_is_named(const Profile *profile, const Access *access);

/* The static variable that holds an address, or NULL. */
const Symbol *data_variable(Images *images, const Access *access);

/* "Store.mutex" for "Store.mutex._M_mutex.__lock". */
char *data_without_insides(const char *way);

/* The way from that variable to the address, as "[3].lock" or ""; NULL without its type. */
char *data_member(Images *images, const Access *access);

/* As exactly as can be, and in the terms of a file of names: "table[3].lock", "/dev/zero+0x284". */
char *data_place(const Profile *profile, Images *images, const Access *access);

/* A mapping's path as a file of names has it. */
char *data_mapping_path(const Profile *profile, const Access *access);
