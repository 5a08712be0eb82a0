#include "core/release/reckon.h"

#include <stdlib.h>

/* One apply reaches each workload within this time of the one before. */
#define APPLY_GAP (10 * SECOND)
/* Times are cut to whole seconds. */
#define ROUNDING (2 * SECOND)
/* For the waves of one release that share a tag, and for rollouts that are all still under way. */
#define RELEASE_LASTS (30 * MINUTE)
#define NEAR_ENOUGH (10 * MINUTE)

struct window {
    millis from, to;
    millis floor, ceiling; /* what lies outside these is known to be of another release */
};

/* When something last began that would leave an earlier failure or abort behind. */
static millis latest_news(const struct member *members, size_t count,
                          const struct deliveries *deliveries)
{
    millis latest = deliveries->count ? delivery_latest(deliveries)->began : 0;
    for (size_t i = 0; i < count; i++) {
        const struct standing *standing = &members[i].standing;
        if (standing->job ? standing_is_rollout_hook(standing)
                          : standing->course != COURSE_RETURNED)
            latest = MAX(latest, standing->arrived);
    }
    return latest;
}

static bool is_anchor(const struct member *member, enum which_release which, bool any_blamed,
                      millis news)
{
    const struct standing *standing = &member->standing;
    if (any_blamed || standing->hook == HOOK_OTHER)
        return member->blamed;
    if (standing->job)
        return standing->course == COURSE_FAILING
                   ? !member->past
                   : standing->course == COURSE_UNFINISHED && standing_is_rollout_hook(standing);
    if (which == RELEASE_LATEST || standing->course == COURSE_RETURNED)
        return which == RELEASE_LATEST || news <= standing->ended + APPLY_GAP;
    return standing_under_way(standing);
}

static int by_arrival(const void *one, const void *other)
{
    millis left = (*(struct member *const *)one)->standing.arrived;
    millis right = (*(struct member *const *)other)->standing.arrived;
    return (left > right) - (left < right);
}

/* A workload changes once in a release, and a hook that runs before the workloads begins one. */
static void find_limits(struct window *window, const struct member *members, size_t count,
                        const struct standing *anchor)
{
    millis moment = anchor->arrived;
    if (anchor->before && anchor->before < moment)
        window->floor = anchor->before + MIN(APPLY_GAP, (moment - anchor->before) / 2) + 1;
    for (size_t i = 0; i < count; i++) {
        const struct standing *hook = &members[i].standing;
        if (hook->hook == HOOK_BEFORE && hook->arrived <= moment)
            window->floor = MAX(window->floor, hook->arrived);
        else if (hook->hook == HOOK_BEFORE && hook->arrived > moment + ROUNDING)
            window->ceiling = MIN(window->ceiling, hook->arrived - 1);
    }
}

static bool leads_up_to(const struct standing *standing, const struct window *window, bool to_hook)
{
    /* A hook that runs after the workloads may first wait until they are ready. */
    if (to_hook)
        return !standing->job && (!standing->ended || standing->ended >= window->from - APPLY_GAP);
    bool was_over = standing->course == COURSE_FINISHED && standing->ended &&
                    standing->ended < window->from - ROUNDING;
    return standing->arrived >= window->from - APPLY_GAP && !was_over;
}

/* Widens the window over the changes that followed one another without a break. */
static void follow_chain(struct window *window, struct member *members, size_t count,
                         const struct standing *anchor)
{
    struct member **sorted = xcalloc(count, sizeof(struct member *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &members[i];
    qsort((void *)sorted, count, sizeof(struct member *), by_arrival);
    bool to_hook = anchor->hook == HOOK_AFTER;
    for (size_t i = count; i--;) {
        const struct standing *standing = &sorted[i]->standing;
        if (standing->arrived > window->from || standing->arrived < MAX(window->floor, 1) ||
            standing->arrived < anchor->arrived - RELEASE_LASTS ||
            !leads_up_to(standing, window, to_hook))
            continue;
        window->from = standing->arrived;
        sorted[i]->part = PART_CHANGED;
        to_hook = false;
    }
    for (size_t i = 0; i < count; i++) {
        millis arrived = sorted[i]->standing.arrived;
        if (arrived < anchor->arrived || arrived > MIN(window->to + APPLY_GAP, window->ceiling))
            continue;
        window->to = arrived;
        sorted[i]->part = PART_CHANGED;
    }
    free((void *)sorted);
}

static void reckon_by_time(struct reckoning *out, struct member *members, size_t count,
                           const struct standing *anchor, const struct deliveries *deliveries,
                           bool every_rollout)
{
    struct window window = { anchor->arrived, anchor->arrived, .ceiling = INT64_MAX };
    find_limits(&window, members, count, anchor);
    follow_chain(&window, members, count, anchor);
    out->cut = chrono_sooner(window.from, anchor->first_bad - ROUNDING / 2);
    for (struct member *member = members; member < members + count; member++) {
        const struct standing *standing = &member->standing;
        millis apart = MAX(window.from - standing->arrived, standing->arrived - window.to);
        bool possible = standing->arrived >= window.floor && standing->arrived <= window.ceiling;
        /* The manager did not make this release, so what it did make is of another. */
        if (standing->arrived != anchor->arrived && delivery_at(deliveries, standing->arrived))
            member->part = PART_UNCHANGED;
        else if (member->part || !possible || standing->job)
            continue;
        else if (apart <= RELEASE_LASTS && ((anchor->tag && anchor->tag == standing->tag) ||
                                            (every_rollout && standing_under_way(standing))))
            member->part = PART_CHANGED;
        else if (apart <= NEAR_ENOUGH && !standing->first && standing->course == COURSE_FINISHED)
            member->part = PART_NEAR;
    }
}

static void reckon_by_records(struct reckoning *out, struct member *members, size_t count,
                              const struct delivery *last, const struct deliveries *deliveries)
{
    const struct delivery *first = last;
    millis reach = delivery_reach(deliveries, last);
    for (size_t i = 0; i < count; i++) {
        const struct standing *standing = &members[i].standing;
        const struct delivery *earlier = delivery_at(deliveries, standing->first_bad);
        if (standing->course >= COURSE_FAILING && earlier &&
            delivery_at(deliveries, standing->arrived) == last)
            first = MIN(first, earlier);
    }
    out->recorded = true;
    out->releases = (int)(last - first) + 1;
    out->cut = first->began;
    for (size_t i = 0; i < count; i++)
        if (members[i].standing.arrived >= first->began && members[i].standing.arrived <= reach)
            members[i].part = PART_CHANGED;
}

/* Of two that came at once, a workload tells more than a Job, and a failing one most. */
static bool is_better_anchor(const struct standing *one, const struct standing *other)
{
    if (!other || one->arrived != other->arrived)
        return !other || one->arrived > other->arrived;
    return one->job != other->job ? other->job : one->course > other->course;
}

struct reckoning reckon(struct member *members, size_t count, const struct deliveries *deliveries,
                        enum which_release which)
{
    millis news = latest_news(members, count, deliveries);
    bool any_blamed = false;
    for (struct member *member = members; member < members + count; member++) {
        const struct standing *standing = &member->standing;
        any_blamed |= member->blamed;
        member->part = PART_UNCHANGED;
        member->past = standing->job && standing->course == COURSE_FAILING && standing->ended &&
                       news > standing->ended;
    }
    const struct standing *anchor = NULL;
    for (struct member *member = members; member < members + count; member++)
        if (member->standing.arrived && is_anchor(member, which, any_blamed, news) &&
            is_better_anchor(&member->standing, anchor))
            anchor = &member->standing;
    struct reckoning out = { .found = anchor, .releases = 1 };
    const struct delivery *delivery = anchor ? delivery_at(deliveries, anchor->arrived) : NULL;
    if (delivery)
        reckon_by_records(&out, members, count, delivery, deliveries);
    else if (anchor)
        reckon_by_time(&out, members, count, anchor, deliveries,
                       which == RELEASE_UNFINISHED && !any_blamed);
    for (struct member *member = members; member < members + count; member++)
        if (!member->standing.arrived)
            member->part = PART_UNKNOWN;
    return out;
}
