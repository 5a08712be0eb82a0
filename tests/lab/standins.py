"""Stand-ins for Argo, Flux and OpenShift: CRDs that store anything, and no controller.

Whoever uses them plays the controller, by writing the status and the children that it would.
"""

import time
from contextlib import suppress

from kube import Json, Kube

ARGO = "argoproj.io/v1alpha1"
OPENSHIFT = "apps.openshift.io/v1"
KUSTOMIZE = "kustomize.toolkit.fluxcd.io/v1"
FLUX_HELM = "helm.toolkit.fluxcd.io/v2"
SCALE = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
# A config has no status subresource, since OpenShift keeps latestVersion through a PUT.
KINDS: list[tuple[str, str, Json]] = [
    (ARGO, "Rollout", {"status": {}, "scale": SCALE}),
    (ARGO, "AnalysisRun", {}),
    (ARGO, "Application", {}),
    (ARGO, "ApplicationSet", {"status": {}}),
    (KUSTOMIZE, "Kustomization", {"status": {}}),
    (FLUX_HELM, "HelmRelease", {"status": {}}),
    (OPENSHIFT, "DeploymentConfig", {"scale": SCALE}),
]


def stamp(offset: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + offset))


def definition(api_version: str, kind: str, subresources: Json) -> Json:
    group, version = api_version.split("/")
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True, "subresources": subresources}
    return {
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


def wait_for(kube: Kube, path: str, text: str) -> None:
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(ValueError):  # a group that is not served yet answers in plain text
            if text in str(kube.call("GET", path)):
                return
        time.sleep(0.1)
    raise TimeoutError(f"{text} did not appear in {path}")


def install(kube: Kube) -> None:
    """Safe to call again. As the real ones do, they extend the stock `view` role."""
    roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
    labels = {"rbac.authorization.k8s.io/aggregate-to-view": "true"}
    groups = ["argoproj.io", "apps.openshift.io"]
    rule = {"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list", "watch"]}
    kube.call("POST", roles, {"metadata": {"name": "standins", "labels": labels}, "rules": [rule]})
    wait_for(kube, f"{roles}/view", "argoproj.io")
    for api_version, kind, subresources in KINDS:
        crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        kube.call("POST", crds, definition(api_version, kind, subresources))
        wait_for(kube, f"/apis/{api_version}/{kind.lower()}s", f"{kind}List")


def template(name: str, tag: str, labels: Json | None = None) -> Json:
    probe = {"tcpSocket": {"port": 8080}}
    container = {"name": "app", "image": f"shop/{name}:{tag}", "readinessProbe": probe}
    return {
        "metadata": {"labels": {"app": name, **(labels or {})}},
        "spec": {"containers": [container]},
    }


def owned_by(owner: Json) -> list[Json]:
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return [{key: owner[key] for key in ("apiVersion", "kind")} | identity | {"controller": True}]


def argo_replica_set(rollout: Json, number: int, tag: str, replicas: int, **notes: str) -> Json:
    """Its hash is "h" and its number. The lab's real controller runs its pods."""
    name = rollout["metadata"]["name"]
    pod = template(name, tag, {"rollouts-pod-template-hash": f"h{number}"})
    labels = pod["metadata"]["labels"]
    return {
        "metadata": {
            "name": f"{name}-h{number}",
            "labels": dict(labels),
            "annotations": {"rollout.argoproj.io/revision": str(number), **notes},
            "ownerReferences": owned_by(rollout),
        },
        "spec": {"replicas": replicas, "selector": {"matchLabels": dict(labels)}, "template": pod},
    }
