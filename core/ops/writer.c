#include "core/ops/writer.h"

#include <string.h>

#include "core/base/text.h"
#include "core/kube/patch.h"

enum {
    MOST_SENDS = 5,
    MOST_READS = 3,
    MOST_CONFLICTS = 10,
    MOST_CHECKS = 6,
    CHECKS_TO_BE_SURE = 3,
};

/* A failed JSON Patch test is a 422 with no causes; a validation error has some. */
static bool is_conflict(const struct reply *reply)
{
    cJSON *status = reply->status == 422 ? json_parse(reply->body, reply->len) : NULL;
    bool bare = status && !json_first(json_get(status, "details.causes"));
    cJSON_Delete(status);
    return reply->status == 404 || reply->status == 409 || bare;
}

static bool may_retry(struct attempts *attempts, const struct reply *reply, millis now, int most)
{
    bool again = reply_transient(reply);
    millis pause = SECOND;
    if (reply_busy(reply)) {
        attempts->busy_since = chrono_sooner(attempts->busy_since, now);
        again = attempts->patient || now - attempts->busy_since < BUSY_PATIENCE;
    } else if (again) {
        pause = SECOND / 4 << MIN(attempts->failures, 3);
        again = ++attempts->failures < most || attempts->patient;
    }
    attempts->retry_at = now + MIN(MAX(reply->retry_after, pause), MINUTE);
    if (!again) {
        attempts->failures = 0;
        attempts->busy_since = 0;
    }
    return again;
}

bool attempts_read_again(struct attempts *attempts, const struct reply *reply, millis now)
{
    return may_retry(attempts, reply, now, MOST_READS);
}

enum write_outcome attempts_write(struct attempts *attempts, const struct reply *reply, millis now,
                                  struct error *error)
{
    bool again = may_retry(attempts, reply, now, MOST_SENDS);
    if (reply_ok(reply))
        return WRITE_DONE;
    reply_error(reply, error);
    if (again)
        return WRITE_PENDING;
    /* Read-only mode is a refusal, and no fault of the connection. */
    if (!reply->status && reply->permanent)
        error->code = ERR_FAILED;
    if (is_conflict(reply) && ++attempts->conflicts < MOST_CONFLICTS)
        return WRITE_CONFLICT;
    return reply_uncertain(reply) ? WRITE_UNKNOWN : WRITE_REFUSED;
}

static enum write_outcome pause_for(millis until, struct effect *effect)
{
    *effect = (struct effect){ EFFECT_SLEEP, .until = until };
    return WRITE_PENDING;
}

static enum write_outcome take_answer(struct writer *writer, const struct reply *reply, millis now,
                                      struct effect *effect)
{
    bool deleting = text_is(writer->write->request.method, "DELETE");
    writer->status = reply->status;
    if (deleting && (reply->status == 404 || reply->status == 409))
        return WRITE_DONE;
    if (writer->write->fallback &&
        (reply->status == 404 ||
         (reply->status == 403 && writer->write->falls_back_if_forbidden))) {
        writer->write = writer->write->fallback;
        return pause_for(now, effect);
    }
    enum write_outcome outcome = attempts_write(&writer->attempts, reply, now, &writer->error);
    writer->lost = reply_uncertain(reply) && !writer->write->drafts;
    if (writer->lost)
        return pause_for(now, effect);
    return outcome == WRITE_PENDING ? pause_for(writer->attempts.retry_at, effect) : outcome;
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
    if (++writer->checks < (reply_ok(reply) ? CHECKS_TO_BE_SURE : MOST_CHECKS))
        return pause_for(now + writer->checks * SECOND / 2, effect);
    if (outcome == PATCH_NOT_APPLIED) {
        error_set(error, ERR_FAILED,
                  "not done: the reply was lost, and the object has not changed (%s)",
                  error->message);
        return WRITE_REFUSED;
    }
    error_set(
        error, ERR_FAILED,
        "outcome unknown: the reply was lost, and %s. Check the object before you try again (%s)",
        reply_ok(reply) ? "the object has changed, but not as planned"
                        : "the object could not be read back",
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

static cJSON *delete_options(const struct removal *removal)
{
    cJSON *options = cJSON_CreateObject();
    json_set(options, "preconditions.uid", cJSON_CreateString(text_or(removal->uid, "")));
    if (removal->grace_seconds)
        json_set(options, "gracePeriodSeconds",
                 cJSON_CreateNumber((double)*removal->grace_seconds));
    if (removal->propagation)
        json_set(options, "propagationPolicy", cJSON_CreateString(removal->propagation));
    return options;
}

struct write write_removal(struct arena *arena, const struct removal *removal)
{
    const char *path = resource_path(arena, removal->resource, removal->namespace, removal->name);
    struct write write = { { .method = "DELETE", .path = path }, .check_path = path };
    cJSON *body = delete_options(removal);
    if (removal->evict) {
        cJSON *eviction = cJSON_CreateObject();
        json_set(eviction, "apiVersion", cJSON_CreateString("policy/v1"));
        json_set(eviction, "kind", cJSON_CreateString("Eviction"));
        json_set(eviction, "metadata.name", cJSON_CreateString(removal->name));
        json_set(eviction, "metadata.namespace", cJSON_CreateString(removal->namespace));
        json_set(eviction, "deleteOptions", body);
        body = eviction;
        write.request.method = "POST";
        write.request.path = arena_printf(arena, "%s/eviction", path);
    }
    write.request.body = json_print_in(arena, body);
    cJSON_Delete(body);
    return write;
}
