#include "core/kube/log_request.h"

#include "core/kube/resource.h"

char *log_path(struct arena *arena, const struct log_request *request)
{
    struct buf path = { 0 };
    buf_printf(&path, "%s/log?container=",
               resource_path(arena, RES_PODS, request->namespace, request->pod));
    buf_put_url(&path, request->container ? request->container : "");
    if (request->tail_lines > 0)
        buf_printf(&path, "&tailLines=%d", request->tail_lines);
    if (request->previous)
        buf_puts(&path, "&previous=true");
    return arena_adopt(arena, &path);
}
