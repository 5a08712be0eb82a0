/* What `kubectl get -o json` or `-o yaml` saved, in place of a cluster. */
#ifndef CORE_STORE_SNAPSHOT_H
#define CORE_STORE_SNAPSHOT_H

#include "core/json/scan.h"
#include "core/store/store.h"

/* As document_parse_packed, but it also knows kubectl's tables, and says what to save instead. */
bool snapshot_parse(const char *name, struct span text, cJSON **documents, struct error *err);

/*
 * `documents` is from snapshot_parse. Sets *latest to the newest time in them, which is the best
 * evidence of when they were saved. Resources that they lack are unknown, not empty.
 */
bool snapshot_load(struct store *store, const char *name, const cJSON *documents, millis *latest,
                   struct error *err);

#endif
