/* The lines of progress of an evacuation, and its result. */
#include "core/base/text.h"
#include "core/ops/evacuate/evacuate_parts.h"

void evacuation_say(struct evacuation *evacuation, bool warning, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = arena_vprintf(&evacuation->arena, format, args);
    va_end(args);
    *ARENA_PUSH(&evacuation->arena, evacuation->lines, evacuation->line_count) =
        (struct progress){ .line = line, .warning = warning };
}

int evacuation_count(const struct evacuation *evacuation, enum fate fate)
{
    int count = 0;
    for (size_t i = 0; i < evacuation->pod_count; i++)
        count += evacuation->pods[i].fate == fate;
    return count;
}

static const char *why_still_there(const struct site *site, const struct evacuee *pod)
{
    if (pod->fate != FATE_LEAVING)
        return text_or(pod->why, "its turn did not come");
    if (site->down)
        return "the node is NotReady, so its kubelet cannot confirm that the pod has stopped";
    return pod->finalized ? "it is terminating, and has finalizers" : "it is still terminating";
}

static void say_problems(struct evacuation *evacuation)
{
    for (size_t i = 0; i < evacuation->site_count; i++) {
        const struct site *site = &evacuation->sites[i];
        if (site->problem)
            evacuation_say(evacuation, true, "node %s: %s", site->name, site->problem);
    }
    for (size_t i = 0; i < evacuation->pod_count; i++) {
        const struct evacuee *pod = &evacuation->pods[i];
        const struct site *site = &evacuation->sites[pod->site];
        if (pod->fate == FATE_RETURNED)
            evacuation_say(evacuation, true, "the replacement %s landed on %s: %s", pod->label,
                           site->name, pod->why);
        else if (pod->fate != FATE_GONE && pod->fate != FATE_SKIPPED)
            evacuation_say(evacuation, true, "%s is still on %s: %s", pod->label, site->name,
                           why_still_there(site, pod));
    }
}

void evacuation_report(struct evacuation *evacuation, bool timed_out, struct error *result)
{
    size_t first = evacuation->line_count;
    int gone = evacuation_count(evacuation, FATE_GONE);
    say_problems(evacuation);
    size_t problems = evacuation->line_count - first;
    if (!problems && !timed_out) {
        error_set(result, ERR_NONE, "%s: done, %d pod%s gone", evacuation->plan.title, gone,
                  text_plural(gone));
        return;
    }
    error_set(result, timed_out ? ERR_TIMEOUT : ERR_FAILED, "%s, with %d pod%s gone%s%s%s",
              timed_out ? "timed out" : "not finished", gone, text_plural(gone),
              problems ? "; " : "", problems ? evacuation->lines[first].line : "",
              problems > 1
                  ? arena_printf(&evacuation->arena, " (and %zu more, above)", problems - 1)
                  : "");
    /* A lone problem needs saying only once. */
    evacuation->line_count -= problems == 1;
}
