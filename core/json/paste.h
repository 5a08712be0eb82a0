/* What surrounds kubectl's output once it was redirected, or pasted into a ticket or a chat. */
#ifndef CORE_JSON_PASTE_H
#define CORE_JSON_PASTE_H

#include "core/json/scan.h"

/*
 * The text without Markdown fences and the prose outside them, shell prompts ("$ kubectl get"),
 * leading comments, kubectl's warnings and errors, and the logs in `kubectl cluster-info dump`.
 * Lines keep their numbers. The result is `text` itself if it has none of these, and else lives in
 * `storage`, which the caller frees.
 */
struct span paste_unwrap(struct span text, struct buf *storage);

#endif
