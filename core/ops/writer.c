#include "core/ops/writer.h"

#include <string.h>

#include "core/base/text.h"
#include "core/kube/patch.h"

enum { MOST_SENDS = 5, MOST_READS = 6, READS_TO_BE_SURE = 3 };

static enum write_outcome pause_for(millis until, struct effect *effect)
{
    *effect = (struct effect){ EFFECT_SLEEP, .until = until };
    return WRITE_PENDING;
}

/* A failed JSON Patch test is a 422 with no causes; a validation error has some. */
static bool is_conflict(const struct reply *reply)
{
    cJSON *status = reply->status == 422 ? json_parse(reply->body, reply->len) : NULL;
    bool bare = status && !json_first(json_get(status, "details.causes"));
    cJSON_Delete(status);
    return reply->status == 409 || bare;
}

static enum write_outcome take_answer(struct writer *writer, const struct reply *reply, millis now,
                                      struct effect *effect)
{
    bool deleting = text_is(writer->write->request.method, "DELETE");
    writer->status = reply->status;
    if (reply_ok(reply) || (deleting && (reply->status == 404 || reply->status == 409)))
        return WRITE_DONE;
    if (writer->write->fallback &&
        (reply->status == 404 ||
         (reply->status == 403 && writer->write->falls_back_if_forbidden))) {
        writer->write = writer->write->fallback;
        return pause_for(now, effect);
    }
    reply_error(reply, &writer->error);
    if (reply->status == 429 && ++writer->tries < MOST_SENDS)
        return pause_for(now + MIN(MAX(reply->retry_after, SECOND), 10 * SECOND), effect);
    if (reply_uncertain(reply) && !writer->write->drafts) {
        writer->lost = true;
        writer->tries = 0;
        return pause_for(now, effect);
    }
    if (!reply->status && reply->permanent)
        writer->error.code = ERR_FAILED;
    return is_conflict(reply) ? WRITE_CONFLICT : WRITE_REFUSED;
}

static enum patch_outcome compare(const struct write *write, const struct reply *reply)
{
    if (reply->status == 404 && !write->expect)
        return PATCH_APPLIED;
    struct arena arena = { 0 };
    cJSON *object = reply_ok(reply) ? json_parse_in(&arena, reply->body, reply->len) : NULL;
    enum patch_outcome outcome = PATCH_UNCLEAR;
    if (object && write->expect) {
        outcome = patch_outcome(&arena, write->expect, object);
    } else if (object) {
        const char *uid = json_string(json_read(&arena, write->request.body), "preconditions.uid");
        bool going = json_get(object, "metadata.deletionTimestamp") ||
                     (uid && !text_is(uid, json_string(object, "metadata.uid")));
        outcome = going ? PATCH_APPLIED : PATCH_NOT_APPLIED;
    }
    arena_free(&arena);
    return outcome;
}

static enum write_outcome take_check(struct writer *writer, const struct reply *reply, millis now,
                                     struct effect *effect)
{
    struct error *error = &writer->error;
    enum patch_outcome outcome = compare(writer->write, reply);
    if (outcome == PATCH_APPLIED)
        return WRITE_DONE;
    /* A write that timed out may still be on its way through the server. */
    if (++writer->tries < (reply_ok(reply) ? READS_TO_BE_SURE : MOST_READS))
        return pause_for(now + writer->tries * SECOND / 2, effect);
    if (outcome == PATCH_NOT_APPLIED) {
        error_set(error, ERR_FAILED, "not done: reading it back shows no change (%s)",
                  error->message);
        return WRITE_REFUSED;
    }
    error_set(error, ERR_FAILED, "outcome unknown: %s; look before trying again (%s)",
              reply_ok(reply) ? "it has changed, but not as planned" : "it could not be read back",
              error->message);
    return WRITE_UNKNOWN;
}

enum write_outcome writer_step(struct writer *writer, const struct event *event, millis now,
                               struct effect *effect)
{
    if (event->type == EVENT_REPLY)
        return (writer->lost ? take_check : take_answer)(writer, event->reply, now, effect);
    struct request check = { .method = "GET", .path = writer->write->check_path };
    *effect =
        (struct effect){ EFFECT_REQUEST, .request = writer->lost ? check : writer->write->request };
    return WRITE_PENDING;
}
