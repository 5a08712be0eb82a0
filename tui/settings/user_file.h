/* The small files that a user keeps under $XDG_CONFIG_HOME/rolltop. */
#ifndef TUI_SETTINGS_USER_FILE_H
#define TUI_SETTINGS_USER_FILE_H

#include "core/base/buf.h"
#include "core/base/error.h"

/* The full path of `relative`, which the caller frees; NULL for a user with no home. */
char *user_file_path(const char *relative);

/* Appends the file to *out. A file that does not exist is no error: *found says so. A link that
 * leads nowhere is one. */
bool user_file_read(const char *path, struct buf *out, bool *found, struct error *err);

#endif
