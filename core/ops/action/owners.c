/* Who else writes to a workload, and so may undo an action. */
#include <string.h>

#include "core/base/text.h"
#include "core/kube/owner.h"
#include "core/ops/action/planner.h"

static bool managed_by(const cJSON *target, const char *manager)
{
    return json_find(json_get(target, "metadata.managedFields"), "manager", manager);
}

static void warn_of_gitops(struct planner *planner, const char *what)
{
    const cJSON *target = planner->target;
    const char *argo = text_or(json_annotation(target, "argocd.argoproj.io/tracking-id"),
                               json_label(target, "argocd.argoproj.io/instance"));
    if (!argo && managed_by(target, "argocd-controller"))
        argo = text_or(json_label(target, "app.kubernetes.io/instance"), "?");
    if (argo)
        planner_warn(planner,
                     "Argo CD manages it (application %.*s). Its next sync will restore %s from "
                     "Git. With self-heal, that happens at once.",
                     (int)strcspn(argo, ":"), argo, what);

    const char *flux = json_label(target, "kustomize.toolkit.fluxcd.io/name");
    bool suspended =
        text_is(json_annotation(target, "kustomize.toolkit.fluxcd.io/reconcile"), "disabled");
    if (flux && !suspended)
        planner_warn(planner,
                     "Flux manages it (Kustomization %s). Its next reconciliation will restore %s "
                     "from Git, unless you suspend the Kustomization.",
                     flux, what);

    const char *flux_release = json_label(target, "helm.toolkit.fluxcd.io/name");
    const char *release = json_annotation(target, "meta.helm.sh/release-name");
    if (flux_release)
        planner_warn(planner,
                     "Flux manages it (HelmRelease %s). Its next upgrade or drift detection will "
                     "restore %s from the chart.",
                     flux_release, what);
    else if (release ||
             (!argo && text_is(json_label(target, "app.kubernetes.io/managed-by"), "Helm")))
        planner_warn(planner,
                     "Helm manages it%s%s%s, and will not know of this change. The next helm "
                     "upgrade will restore %s from the chart.",
                     release ? " (release " : "", text_or(release, ""), release ? ")" : "", what);
}

void plan_warn_of_owners(struct planner *planner)
{
    const char *what = planner->request->action->put_back;
    /* A status is in no manifest, so nothing puts it back. */
    if (!what || text_ends(planner->plan.writes[0].request.path, "/status"))
        return;
    warn_of_gitops(planner, what);
    const cJSON *owner = owner_controller(planner->target);
    if (owner)
        planner_warn(planner, "%s %s owns it. That controller may undo this change at once.",
                     text_or(json_string(owner, "kind"), "?"),
                     text_or(json_string(owner, "name"), "?"));
}
