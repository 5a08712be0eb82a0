#include "tui/screen/dialogs/actions.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/screen/dialogs/form.h"
#include "tui/screen/panes/dashboard.h"

static void plan_selected(struct screen *screen, struct action_request request)
{
    struct subject subject = subject_selected(screen);
    subject_plan(screen, &subject, request);
    subject_free(&subject);
}

void actions_plan(struct screen *screen, int action)
{
    plan_selected(screen, (struct action_request){ .action = (enum action)action });
}

void actions_pause(struct screen *screen, int action)
{
    actions_plan(screen, dashboard_paused(screen->dashboard) ? ACTION_RESUME : action);
}

void actions_promote_fully(struct screen *screen, int action)
{
    plan_selected(screen, (struct action_request){ .action = (enum action)action, .full = true });
}

static bool plan_form(struct form *form, struct action_request request)
{
    request.action = form->action;
    subject_plan(form->layer.screen, &form->subject, request);
    return true;
}

static bool submit_scale(struct form *form, const struct form_choice *choice, const char *text,
                         struct error *err)
{
    (void)choice;
    int64_t replicas;
    if (!*text)
        return error_set(err, ERR_USAGE, "Type the number of replicas");
    if (!text_to_int(text, 0, INT32_MAX, &replicas))
        return error_set(err, ERR_USAGE, "\"%s\" is not a number of replicas", text);
    return plan_form(form, (struct action_request){ .replicas = (int)replicas });
}

void actions_scale(struct screen *screen, int action)
{
    int desired = screen_selection(screen)->replicas.desired;
    struct form *form = form_open(screen, (enum action)action, submit_scale);
    form->intro =
        arena_printf(&form->arena, "It wants %d replica%s now.", desired, text_plural(desired));
    form->label = "Replicas";
    form->placeholder = "type a number";
}

static bool submit_image(struct form *form, const struct form_choice *choice, const char *text,
                         struct error *err)
{
    if (!*text || strchr(text, ' '))
        return error_set(err, ERR_USAGE, "Type one image, such as shop/web:1.2");
    const char *pair =
        strchr(text, '=') ? text : arena_printf(&form->arena, "%s=%s", choice->name, text);
    return plan_form(form, (struct action_request){ .images = &pair, .image_count = 1 });
}

void actions_set_image(struct screen *screen, int action)
{
    const struct rollout_view *view = screen_view(screen, screen_selection(screen)->uid, NULL);
    const struct pod_template *template = view->template;
    if (!template || !template->container_count) {
        screen_notify(screen, PAINT_WARNING, "The pod template of %s is not known", view->name);
        return;
    }
    struct form *form = form_open(screen, (enum action)action, submit_image);
    struct arena *arena = &form->arena;
    form->intro = "Ctrl-W deletes the tag, and Ctrl-U the whole image.";
    form->label = "Image";
    for (unsigned i = 0; i < template->container_count; i++) {
        const char *image = arena_strdup(arena, template->images[i]);
        *ARENA_PUSH(arena, form->choices, form->choice_count) =
            (struct form_choice){ arena_strdup(arena, template->containers[i]), image, image, 0 };
    }
}

static bool submit_hold(struct form *form, const struct form_choice *choice, const char *text,
                        struct error *err)
{
    millis duration;
    if (!chrono_parse_duration(text, &duration))
        return error_set(err, ERR_USAGE, "\"%s\" is not a duration, such as 90s or 30m", text);
    return plan_form(form, (struct action_request){ .revision = choice ? choice->number : 0,
                                                    .hold_for = duration });
}

void actions_hold(struct screen *screen, int action)
{
    const struct rollout_view *view = screen_view(screen, screen_selection(screen)->uid, NULL);
    const struct revision *pointed = dashboard_revision(screen->dashboard, view);
    struct form *form = form_open(screen, (enum action)action, submit_hold);
    struct arena *arena = &form->arena;
    form->intro = "How much longer should the old pods run? 0 ends the delay.";
    form->label = "Hold for";
    form->placeholder = "30m, say";
    for (size_t i = 0; i < view->revision_count; i++) {
        const struct revision *revision = &view->revisions[i];
        if (!revision->scale_down_at && revision != pointed)
            continue;
        if (revision == pointed)
            form->scroll.cursor = (int)form->choice_count;
        *ARENA_PUSH(arena, form->choices, form->choice_count) =
            (struct form_choice){ arena_printf(arena, "revision %lld", (long long)revision->number),
                                  arena_strdup(arena, revision->name), "", revision->number };
    }
}
