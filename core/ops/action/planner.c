#include "core/ops/action/planner.h"
#include "core/ops/writer.h"

static bool conclude(struct planner *planner, enum error_code code, const char *format,
                     va_list args) PRINTF_LIKE(3, 0);

static bool conclude(struct planner *planner, enum error_code code, const char *format,
                     va_list args)
{
    return error_set(&planner->outcome, code, "%s", arena_vprintf(planner->arena, format, args));
}

bool planner_refuse(struct planner *planner, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    conclude(planner, ERR_FAILED, format, args);
    va_end(args);
    return false;
}

bool planner_nothing(struct planner *planner, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    conclude(planner, ERR_NONE, format, args);
    va_end(args);
    return false;
}

void planner_change(struct planner *planner, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(planner->arena, format, args);
    va_end(args);
    *ARENA_PUSH(planner->arena, planner->plan.changes, planner->plan.change_count) = text;
}

void planner_name_images(struct planner *planner, const char *words, const char *before,
                         const char *after)
{
    *ARENA_PUSH(planner->arena, planner->plan.images, planner->plan.image_count) =
        (struct plan_image){ planner->plan.change_count - 1, words, before, after };
}

void planner_warn(struct planner *planner, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(planner->arena, format, args);
    va_end(args);
    *ARENA_PUSH(planner->arena, planner->plan.warnings, planner->plan.warning_count) = text;
}

const cJSON *planner_fetch(struct planner *planner, const char *path)
{
    const struct fetched *fetched = fetcher_get(&planner->fresh->others, path, NULL);
    if (!fetched || !fetched->object)
        planner_refuse(planner, "%s", fetched ? fetched->refusal : "not read yet");
    return fetched ? fetched->object : NULL;
}

struct patch planner_guard(const cJSON *object)
{
    /* Not resourceVersion: it moves with every status update of a busy rollout. */
    struct patch patch = patch_begin(object);
    patch_test(&patch, "/metadata/generation");
    return patch;
}

struct patch planner_guard_revision(const struct revision *revision, const char *annotation)
{
    cJSON *known = cJSON_Duplicate(revision->json, true);
    json_set(known, "metadata.uid", cJSON_CreateString(revision->uid));
    struct patch patch = patch_begin(known);
    cJSON_Delete(known);
    patch_test_key(&patch, "/metadata/annotations", annotation);
    return patch;
}

struct write *planner_write(struct planner *planner, const char *path, struct patch *patch)
{
    const char *body = patch_finish(patch, planner->arena);
    struct write *write =
        ARENA_PUSH(planner->arena, planner->plan.writes, planner->plan.write_count);
    *write = (struct write){ { "PATCH", path, MEDIA_JSON_PATCH, .body = body },
                             .check_path = path,
                             .expect = body };
    return write;
}

struct write *planner_delete_pod(struct planner *planner, const struct object *pod, bool at_once)
{
    struct removal removal = { RES_PODS, pod->namespace, pod->name, pod->uid,
                               .grace_seconds = at_once ? &(int64_t){ 0 } : NULL };
    struct write *write =
        ARENA_PUSH(planner->arena, planner->plan.writes, planner->plan.write_count);
    *write = write_removal(planner->arena, &removal);
    return write;
}
