#include "tui/cli/contexts.h"

#include <ev.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/sys/backoff.h"
#include "core/base/text.h"
#include "tui/cli/report.h"

/* How long a part that is ready waits for the others, so as to share their table. */
#define GATHER_TIME (2 * SECOND)
enum { LONGEST_NAMES = 150 };

struct running {
    const struct part_work *work;
    struct parts parts;
    ev_timer gather, limit;
    bool gathering;
    bool prompting; /* a credential plugin has the terminal */
};

bool contexts_given(const struct options *options)
{
    return options->values[FLAG_CONTEXTS].count;
}

static void on_lend(void *user, bool lend)
{
    *(bool *)user = lend;
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
}

static bool advance(struct running *running, struct part *part)
{
    struct invocation *call = &part->call;
    if (!part->loaded && !session_settled(call->session))
        return call->load_limit && !ev_is_active(&running->limit) &&
               !error_set(&call->err, ERR_CONNECT, "timed out before the cluster had answered");
    if (!part->loaded && !command_check(call))
        return true;
    part->loaded = true;
    return running->work->advance(running->work->user, part);
}

static void tell(struct running *running, struct ev_loop *loop, bool last)
{
    struct part *ready[FLEET_MOST];
    size_t count = 0;
    for (size_t i = 0; i < running->parts.count; i++) {
        struct part *part = &running->parts.items[i];
        if (!part->done || part->told)
            continue;
        if (part->call.err.code)
            command_warn(&part->call, "", part->call.err.message);
        else if (running->work->print)
            ready[count++] = part;
        part->told = part->call.err.code;
    }
    if (count && !running->gathering)
        timer_after(loop, &running->gather, GATHER_TIME);
    running->gathering = count;
    if (!count || (!last && ev_is_active(&running->gather)))
        return;
    running->work->print(running->work->user, ready, count);
    fflush(stdout);
    running->gathering = false;
    while (count)
        ready[--count]->told = true;
}

static struct parts make_parts(const struct invocation *call)
{
    const struct fleet *fleet = call->fleet;
    struct parts parts = { arena_array(&call->options->arena, fleet->count, sizeof *parts.items),
                           fleet->count };
    for (size_t i = 0; i < parts.count; i++) {
        parts.items[i] = (struct part){ *call, .index = i };
        parts.items[i].call.session = fleet->sessions[i];
        parts.items[i].call.context = session_context(fleet->sessions[i]);
    }
    return parts;
}

struct parts contexts_run(struct invocation *call, const struct part_work *work)
{
    /* The sessions keep its address until they are closed. */
    struct running *running = arena_take(&call->options->arena, sizeof *running);
    *running = (struct running){ work, .parts = make_parts(call) };
    if (isatty(STDIN_FILENO))
        fleet_listen(call->fleet, &(struct session_listener){ NULL, on_lend, &running->prompting });
    ev_init(&running->gather, on_timer);
    ev_init(&running->limit, on_timer);
    if (call->load_limit)
        timer_after(call->loop, &running->limit, call->load_limit);
    for (;; ev_run(call->loop, EVRUN_ONCE)) {
        bool all = true;
        for (size_t i = 0; i < running->parts.count; i++) {
            struct part *part = &running->parts.items[i];
            part->done = part->done || advance(running, part);
            all &= part->done;
        }
        if (all || !running->prompting)
            tell(running, call->loop, all);
        if (all)
            break;
    }
    ev_timer_stop(call->loop, &running->gather);
    ev_timer_stop(call->loop, &running->limit);
    return running->parts;
}

cJSON *contexts_report(const struct parts *parts)
{
    cJSON *out = cJSON_CreateArray();
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++)
        cJSON_AddItemToArray(out,
                             report_context(part->call.session, part->loaded, &part->call.err));
    return out;
}

static void add_names(struct buf *out, const struct parts *parts, enum error_code code)
{
    const char *lead = code == ERR_CONNECT   ? "no current answer from"
                       : code == ERR_TIMEOUT ? "timed out in"
                                             : "failed in";
    struct buf names = { 0 };
    size_t count = 0, told = 0;
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
        if (part->call.err.code != code)
            continue;
        if (!count++ || names.len + strlen(part->call.context) < LONGEST_NAMES)
            buf_printf(&names, "%s%s", told++ ? ", " : "", part->call.context);
    }
    if (told < count)
        buf_printf(&names, " and %zu more", count - told);
    if (count)
        buf_printf(out, "%s%s %zu of %zu context%s: %s", out->len ? "; " : "", lead, count,
                   parts->count, text_plural((int64_t)parts->count), names.data);
    buf_free(&names);
}

bool contexts_conclude(struct invocation *call, const struct parts *parts,
                       const enum error_code ranked[3])
{
    /* A target that is ambiguous anywhere is a mistake in the command, which outranks the rest. */
    const enum error_code codes[] = { ERR_USAGE, ranked[0], ranked[1], ranked[2] };
    struct buf text = { 0 };
    enum error_code code = ERR_NONE;
    for (size_t i = 0; i < COUNT(codes); i++) {
        add_names(&text, parts, codes[i]);
        code = code || !text.len ? code : codes[i];
    }
    if (code)
        error_set(&call->err, code, "%s", text.data);
    buf_free(&text);
    return !code;
}

bool contexts_conclude_reading(struct invocation *call, const struct parts *parts)
{
    for (struct part *part = parts->items; part < parts->items + parts->count; part++)
        if (!part->loaded || session_health(part->call.session).link == LINK_STALE)
            part->call.err.code = ERR_CONNECT;
    return contexts_conclude(call, parts,
                             (enum error_code[]){ ERR_CONNECT, ERR_FAILED, ERR_TIMEOUT });
}
