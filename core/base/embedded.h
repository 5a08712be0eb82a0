#ifndef CORE_BASE_EMBEDDED_H
#define CORE_BASE_EMBEDDED_H

#include <stddef.h>

/* A file that the build compiled into the program. */
struct embedded {
    const char *name;          /* the file's name, without folder or extension */
    const unsigned char *data; /* followed by a NUL that size does not count */
    size_t size;
};

/* Each is sorted by name, may be empty, and ends with an entry whose name is NULL. */
extern const struct embedded embedded_themes[];
extern const struct embedded embedded_demos[];
extern const struct embedded embedded_completions[];

#endif
