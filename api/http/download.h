/* Fetches a file that a person named by its URL. It knows nothing of the cluster's credentials. */
#ifndef API_HTTP_DOWNLOAD_H
#define API_HTTP_DOWNLOAD_H

#include "core/base/buf.h"
#include "core/base/error.h"

bool download_is_url(const char *text);
/* The URL less any password and query, which may be secret. The caller frees it. */
char *download_label(const char *url);
/* As file_read, and it blocks too. */
bool download(const char *url, size_t limit, struct buf *out, struct error *err);

#endif
