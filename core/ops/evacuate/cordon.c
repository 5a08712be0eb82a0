#include <stdlib.h>

#include "core/kube/resource.h"
#include "core/ops/evacuate/evacuate.h"
#include "core/ops/writer.h"

struct cordon_run {
    struct operation operation;
    struct arena arena;
    struct plan plan;
    struct write write;
    struct writer writer;
    const char *change;
    bool asked;
    struct error result;
};

struct write cordon_write(struct arena *arena, const char *node, bool unschedulable)
{
    const char *path = resource_path(arena, RES_NODES, NULL, node);
    const char *body = unschedulable ? "{\"spec\":{\"unschedulable\":true}}"
                                     : "{\"spec\":{\"unschedulable\":null}}";
    const char *expect = unschedulable
                             ? "[{\"op\":\"add\",\"path\":\"/spec/unschedulable\",\"value\":true}]"
                             : "[{\"op\":\"remove\",\"path\":\"/spec/unschedulable\"}]";
    return (struct write){ { "PATCH", path, MEDIA_MERGE_PATCH, .body = body },
                           .check_path = path,
                           .expect = expect };
}

static struct effect cordon_step(struct operation *self, const struct event *event, millis now)
{
    struct cordon_run *run = (struct cordon_run *)self;
    if (!run->asked) {
        run->asked = true;
        return (struct effect){ EFFECT_ASK, .plan = &run->plan };
    }
    struct effect effect;
    enum write_outcome outcome = writer_step(&run->writer, event, now, &effect);
    if (outcome == WRITE_PENDING)
        return effect;
    error_set(&run->result, ERR_NONE, "%s: done", run->plan.title);
    return (struct effect){ EFFECT_DONE,
                            .result = outcome == WRITE_DONE ? &run->result : &run->writer.error };
}

static void cordon_free(struct operation *self)
{
    arena_free(&((struct cordon_run *)self)->arena);
    free(self);
}

struct operation *cordon_new(const char *node, bool unschedulable)
{
    struct cordon_run *run = xcalloc(1, sizeof *run);
    run->operation = (struct operation){ .step = cordon_step, .free = cordon_free };
    run->write = cordon_write(&run->arena, node, unschedulable);
    run->writer.write = &run->write;
    run->change =
        unschedulable
            ? "Mark the node unschedulable. Its pods stay, and no new pods are scheduled on it."
            : "Let new pods be scheduled on the node.";
    run->plan = (struct plan){
        .title =
            arena_printf(&run->arena, "%s node/%s", unschedulable ? "Cordon" : "Uncordon", node),
        .changes = &run->change,
        .change_count = 1,
    };
    return &run->operation;
}
