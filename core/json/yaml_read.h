/* What the parts of document.h share. */
#ifndef CORE_JSON_YAML_READ_H
#define CORE_JSON_YAML_READ_H

#include "core/json/document.h"

struct yaml_source {
    const char *name;
    const char *text; /* UTF-8 */
    size_t len;
    size_t start; /* where the YAML begins; what is before counts only towards line numbers */
    bool keep_lines, as_written;
};

/* Appends to `documents`. */
bool yaml_read(const struct yaml_source *source, cJSON *documents, struct error *err);
/* The number, from 1, of the line that holds this offset. */
size_t yaml_line_at(const struct yaml_source *source, size_t offset);
/* Of the members of one object that share a key, keeps the last. */
void yaml_drop_repeats(cJSON *object);
/* The null, boolean or number that an unquoted scalar stands for, or NULL if it is text. */
cJSON *yaml_resolve(const char *text);

#endif
