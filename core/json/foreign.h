/* Files that people mistake for JSON or YAML. Each result is a cause with its cure, or NULL. */
#ifndef CORE_JSON_FOREIGN_H
#define CORE_JSON_FOREIGN_H

#include "core/json/scan.h"

const char *foreign_archive(struct span bytes);
/* kubectl's output for people, as the whole file or appended to it. Sets the line where it starts.
 */
const char *foreign_report(struct span text, size_t *line);

#endif
