#include "core/kube/membership.h"

#include <string.h>

#include "core/base/text.h"

/* APP:GROUP/KIND:NAMESPACE/NAME. A controller that copies annotations copies this one too. */
static const char *tracked_by(struct arena *arena, const cJSON *object, const char *kind)
{
    const char *id = json_annotation(object, "argocd.argoproj.io/tracking-id");
    const char *colon = id ? strchr(id, ':') : NULL;
    const char *name = text_or(json_string(object, "metadata.name"), "");
    if (!colon || !strstr(colon, arena_printf(arena, "/%s:", kind)) ||
        !text_ends(colon, arena_printf(arena, "/%s", name)))
        return NULL;
    return arena_strndup(arena, id, (size_t)(colon - id));
}

static const char *argo_application(struct arena *arena, const cJSON *object, const char *kind)
{
    const cJSON *managers = json_get(object, "metadata.managedFields");
    const char *application =
        text_or(tracked_by(arena, object, kind), json_label(object, "argocd.argoproj.io/instance"));
    /* Argo CD 2 tracks by a label that plain charts set too. */
    if (!application && (json_find(managers, "manager", "argocd-controller") ||
                         json_find(managers, "manager", "argocd-application-controller")))
        application = json_label(object, INSTANCE_LABEL);
    return text_or(application, NULL);
}

static enum hook hook_of(const cJSON *object)
{
    const char *helm = json_annotation(object, "helm.sh/hook");
    const char *argo = json_annotation(object, "argocd.argoproj.io/hook");
    if (text_contains(helm, "pre-install") || text_contains(helm, "pre-upgrade") ||
        text_contains(helm, "pre-rollback") || text_contains(argo, "PreSync"))
        return HOOK_BEFORE;
    if (text_contains(helm, "post-install") || text_contains(helm, "post-upgrade") ||
        text_contains(helm, "post-rollback") || text_contains(argo, "PostSync") ||
        text_is(argo, "Sync"))
        return HOOK_AFTER;
    return helm || argo ? HOOK_OTHER : HOOK_NONE;
}

static void claim(struct membership *out, enum manager manager, const char *name, const char *home)
{
    if (!text_or(name, NULL))
        return;
    out->manager = manager;
    out->name = name;
    out->home = text_or(home, NULL);
}

struct membership membership_read(struct arena *arena, const cJSON *object, const char *kind)
{
    const char *namespace = json_string(object, "metadata.namespace");
    const char *instance = json_label(object, INSTANCE_LABEL);
    struct membership out = { .hook = hook_of(object) };
    claim(&out, MANAGER_NONE, json_label(object, "app.kubernetes.io/part-of"), namespace);
    claim(&out, MANAGER_NONE, instance, namespace);
    /* Helm puts no mark on a hook. Charts give it the instance label, and older ones `release`. */
    if (json_annotation(object, "helm.sh/hook")) {
        out.name = NULL;
        claim(&out, MANAGER_HELM, text_or(instance, json_label(object, "release")), namespace);
    }
    claim(&out, MANAGER_HELM, json_annotation(object, "meta.helm.sh/release-name"),
          text_or(json_annotation(object, "meta.helm.sh/release-namespace"), namespace));
    if (out.manager == MANAGER_HELM) {
        out.helm_name = out.name;
        out.helm_home = out.home;
    }
    claim(&out, MANAGER_FLUX_KUSTOMIZATION, json_label(object, "kustomize.toolkit.fluxcd.io/name"),
          json_label(object, "kustomize.toolkit.fluxcd.io/namespace"));
    claim(&out, MANAGER_FLUX_HELM_RELEASE, json_label(object, "helm.toolkit.fluxcd.io/name"),
          json_label(object, "helm.toolkit.fluxcd.io/namespace"));
    /* An Application outside Argo CD's own namespace is NAMESPACE_NAME. */
    const char *application = argo_application(arena, object, kind);
    const char *gap = application ? strchr(application, '_') : NULL;
    claim(&out, MANAGER_ARGO_CD, gap ? gap + 1 : application,
          gap ? arena_strndup(arena, application, (size_t)(gap - application)) : NULL);
    /* Argo CD and a Kustomization never run Helm, so its marks are left over from before. */
    if (out.manager == MANAGER_ARGO_CD || out.manager == MANAGER_FLUX_KUSTOMIZATION)
        out.helm_name = out.helm_home = NULL;
    return out;
}

struct membership membership_copy(struct arena *arena, const struct membership *membership)
{
    struct membership copy = *membership;
    copy.name = arena_strdup(arena, copy.name);
    copy.home = arena_strdup(arena, copy.home);
    copy.helm_name = arena_strdup(arena, copy.helm_name);
    copy.helm_home = arena_strdup(arena, copy.helm_home);
    return copy;
}

const char *manager_title(enum manager manager)
{
    static const char *const titles[] = { NULL, "Helm", "Flux", "Flux", "Argo CD" };
    return titles[manager];
}

const char *manager_name(enum manager manager)
{
    static const char *const names[] = { NULL, "helm", "flux", "flux", "argocd" };
    return names[manager];
}

bool manager_syncs(enum manager manager)
{
    return manager > MANAGER_HELM;
}

bool membership_same_manager(const struct membership *one, const struct membership *other)
{
    return one->manager && one->manager == other->manager &&
           text_is(text_or(one->home, ""), text_or(other->home, ""));
}

bool membership_prefixes(const char *release, const char *name)
{
    return text_starts(name, release) && name[strlen(release)] == '-';
}
