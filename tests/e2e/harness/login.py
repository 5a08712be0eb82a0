"""Build a kubeconfig piece by piece, and try it with both kubectl and rolltop."""

import base64
import json
import subprocess
from pathlib import Path

from kube import Json

from .cluster import Namespace
from .program import Env, Rolltop
from .waiting import TIMEOUT


def encoded(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


class Login:
    """The namespace holds one Deployment, `web`. A login works if it shows that."""

    def __init__(self, ns: Namespace, rolltop: Rolltop, folder: Path) -> None:
        self.ns = ns
        self.lab = ns.lab
        self.rolltop = rolltop
        self.folder = folder
        self.token = self.lab.token("operator")
        self.path = folder / "kube/config"
        self.path.parent.mkdir()
        rolltop.env["KUBECONFIG"] = self.path
        ns.deployment("web", replicas=0, wait=False)
        self.write()

    def config(
        self, user: Json | None = None, cluster: Json | None = None, context: Json | None = None
    ) -> Json:
        """`user` replaces the operator's token. The others amend, and None removes a field."""

        def amended(fields: Json, changes: Json | None) -> Json:
            return {k: v for k, v in (fields | (changes or {})).items() if v is not None}

        usual = self.lab.config("operator")["clusters"][0]["cluster"]
        link = {"cluster": "c", "user": "u", "namespace": self.ns.name}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "x",
            "clusters": [{"name": "c", "cluster": amended(usual, cluster)}],
            "users": [{"name": "u", "user": {"token": self.token} if user is None else user}],
            "contexts": [{"name": "x", "context": amended(link, context)}],
        }

    def write(
        self, user: Json | None = None, cluster: Json | None = None, context: Json | None = None
    ) -> None:
        self.path.write_text(json.dumps(self.config(user, cluster, context), indent=1, default=str))

    def kubectl(self, *args: object, env: Env | None = None) -> subprocess.CompletedProcess[str]:
        # Never without a server of ours: kubectl would then guess one.
        command = [
            str(self.lab.kubectl_path),
            "get",
            "deployments.v1.apps",
            "-o",
            "name",
            f"--cache-dir={self.lab.root}/kubectl-cache",
            *map(str, args),
        ]
        return subprocess.run(
            command,
            env=self.rolltop.environment(env),
            cwd=self.folder,
            input="",
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )

    def rolltop_works(self, *args: object, env: Env | None = None) -> None:
        result = self.rolltop("status", "-o", "json", *args, env=env)
        assert [workload["name"] for workload in result.json["workloads"]] == ["web"]

    def works(self, *args: object, env: Env | None = None) -> None:
        done = self.kubectl(*args, env=env)
        assert done.stdout == "deployment.apps/web\n", f"kubectl differs: {done.stderr}"
        self.rolltop_works(*args, env=env)

    def fails(self, words: str, *args: object, env: Env | None = None, code: int = 4) -> None:
        assert self.kubectl(*args, env=env).returncode != 0, "kubectl differs: it connects"
        result = self.rolltop("status", "-o", "json", *args, env=env, code=code)
        assert words in result.err
        assert self.token not in result.out + result.err

    def certificate(
        self, name: str, key: str = "ec", issuer: Path | None = None, authority: bool = False
    ) -> tuple[Path, Path]:
        """Issue an operator's certificate, or an authority's, beside the kubeconfig."""
        issuer = issuer or self.lab.root / "ca.crt"
        made = self.path.with_name(f"{name}.crt"), self.path.with_name(f"{name}.key")
        algorithm = ["ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"] if key == "ec" else [key]
        self.openssl(
            "req", "-x509", "-days", "1", "-nodes", "-newkey", *algorithm,
            "-subj", f"/CN={name}" if authority else "/O=system:masters/CN=operator",
            "-addext", f"basicConstraints=critical,CA:{str(authority).upper()}",
            "-CA", issuer, "-CAkey", issuer.with_suffix(".key"),
            "-out", made[0], "-keyout", made[1],
        )  # fmt: skip
        return made

    def openssl(self, *args: object) -> None:
        subprocess.run(["openssl", *map(str, args)], check=True, capture_output=True)
