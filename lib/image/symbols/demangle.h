/* C++ and Rust names as perf shows them: without parameters, hashes or clone suffixes. */
#pragma once

/* To be freed; NULL if the name is not mangled. An ending such as "@plt" or "@@V1" is kept. */
char *demangle(const char *name);

/* The same, with the parameters of a C++ function. */
char *demangle_signature(const char *name);

enum { RUST_HASH_LENGTH = 17 };

/* The hash in a legacy Rust name, which tells its instances apart. To be freed; else NULL. */
char *rust_hash(const char *name);
