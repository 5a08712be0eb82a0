/* One exchange with the API server, as plain data: core decides on it and api carries it out. */
#ifndef CORE_KUBE_REQUEST_H
#define CORE_KUBE_REQUEST_H

#include "core/base/arena.h"
#include "core/base/chrono.h"
#include "core/base/error.h"

#define MEDIA_JSON "application/json"
#define MEDIA_JSON_PATCH "application/json-patch+json"
#define MEDIA_MERGE_PATCH "application/merge-patch+json"
#define MEDIA_STRATEGIC_PATCH "application/strategic-merge-patch+json"
/* With no other type offered, a server that cannot do this refuses, and sends no data. */
#define MEDIA_METADATA "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
#define MEDIA_METADATA_LIST "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

struct request {
    const char *method;
    const char *path;   /* from the API's root, with any query, already encoded */
    const char *media;  /* of the body; NULL means MEDIA_JSON */
    const char *body;   /* or NULL */
    const char *accept; /* the only type that the reply may have; NULL for any, with JSON first */
};

struct reply {
    int status;          /* 0 if no whole reply came; a stream that broke off is 0 too */
    const char *body;    /* NUL-terminated, never NULL; empty where it was streamed */
    size_t len;          /* of the body */
    const char *failure; /* with status 0: why, in an operator's words */
    bool unsent;         /* with status 0: the request certainly never reached the server */
    bool permanent;      /* with status 0: trying again will not help (read-only, a limit, TLS) */
    millis retry_after;  /* or 0 */
};

bool reply_ok(const struct reply *reply);
/* The server sheds load: 429, or a 5xx that says when to come back. */
bool reply_busy(const struct reply *reply);
/* No reply, 429 or 5xx: the same request may succeed later. */
bool reply_transient(const struct reply *reply);
/* A write that got this reply may or may not have been stored. */
bool reply_uncertain(const struct reply *reply);
/* Describes a failed reply in the server's own words. Returns false. */
bool reply_error(const struct reply *reply, struct error *err);

#endif
