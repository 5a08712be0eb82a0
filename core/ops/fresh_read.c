#include "core/ops/fresh_read.h"

#include "core/base/text.h"

void survey_free(struct survey *survey)
{
    store_free(survey->store);
    arena_free(&survey->arena);
    *survey = (struct survey){ 0 };
}

bool survey_begin(struct survey *survey, enum resource_id resource, const struct reply *reply,
                  struct error *err)
{
    survey_free(survey);
    survey->store = store_new();
    survey->listing = RES_COUNT;
    survey->target = json_parse_in(&survey->arena, reply->body, reply->len);
    if (!survey->target || !store_put(survey->store, resource, reply->body, reply->len, err))
        return error_set(err, ERR_FAILED, "the server's reply is not a %s",
                         resources[resource].kind);
    survey->object = store_first(survey->store, resource);
    /* A plan rests on which pods serve, not on why the others do not. */
    store_set_sync(survey->store, RES_WARNINGS, SYNC_ABSENT, NULL);
    return true;
}

const char *survey_next_list(struct survey *survey, const struct rollout_view *view)
{
    enum resource_id own = view->kind->resource;
    for (enum resource_id id = 0; id < RES_COUNT; id++) {
        bool siblings = id != own || view->kind->history == own;
        if (!(view->wants & RES_BIT(id)) || !siblings || !store_pending(survey->store, id))
            continue;
        survey->listing = id;
        return resource_query(&survey->arena, id, view->namespace,
                              kind_selector(&survey->arena, view->object, id), NULL);
    }
    return NULL;
}

const struct fetched *survey_fetch(struct survey *survey, const char *path)
{
    for (size_t i = 0; i < survey->fetched_count; i++)
        if (text_is(survey->fetched[i].path, path))
            return &survey->fetched[i];
    survey->fetching = path;
    return NULL;
}

static void take_list(struct survey *survey, const struct reply *reply)
{
    struct error err;
    const char *uid = arena_strdup(&survey->arena, survey->object->uid);
    bool ok = reply_ok(reply)
                  ? store_load(survey->store, survey->listing, reply->body, reply->len, &err)
                  : reply_error(reply, &err);
    if (!ok)
        store_set_sync(survey->store, survey->listing,
                       reply->status == 403 ? SYNC_FORBIDDEN : SYNC_STALE, err.message);
    /* A list of the target's own resource replaces it. */
    survey->object = store_get(survey->store, uid);
    survey->listing = RES_COUNT;
}

void survey_take(struct survey *survey, const struct reply *reply)
{
    if (survey->listing != RES_COUNT) {
        take_list(survey, reply);
        return;
    }
    struct fetched *out = ARENA_PUSH(&survey->arena, survey->fetched, survey->fetched_count);
    struct error err = { ERR_FAILED, "the reply is not JSON" };
    out->path = survey->fetching;
    if (reply_ok(reply))
        out->object = json_parse_in(&survey->arena, reply->body, reply->len);
    else
        reply_error(reply, &err);
    out->refusal = out->object ? NULL : arena_strdup(&survey->arena, err.message);
    survey->fetching = NULL;
}
