"""Fixtures for the end-to-end tests; docs/testing.md describes them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import plane

pytest.register_assert_rewrite("harness")

from harness import Gateway, Lab, Link, Login, Namespace, Rolltop  # noqa: E402

NO_LAB = "ROLLTOP_NO_LAB"


def pytest_sessionstart(session: pytest.Session) -> None:
    """Start one lab for the run. Workers learn of it through their environment."""
    if hasattr(session.config, "workerinput") or session.config.option.collectonly:
        return
    stack = ExitStack()
    session.config.add_cleanup(stack.close)
    try:
        os.environ["ROLLTOP_LAB"] = str(stack.enter_context(plane.temporary()))
    except plane.Unavailable as reason:
        os.environ[NO_LAB] = str(reason)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # An exclusive test waits for all that are running, which costs least at the end.
    items.sort(key=lambda item: item.get_closest_marker("exclusive") is not None)


@pytest.fixture
def lab(request: pytest.FixtureRequest) -> Iterator[Lab]:
    if NO_LAB in os.environ:
        pytest.skip(os.environ[NO_LAB])
    root = Path(os.environ["ROLLTOP_LAB"])
    exclusive = request.node.get_closest_marker("exclusive") is not None
    with plane.use(root, exclusive):
        yield Lab(root, exclusive)


@pytest.fixture
def rolltop(tmp_path: Path) -> Iterator[Rolltop]:
    """The program, with no kubeconfig until `ns` or the test gives it one."""
    with closing(Rolltop(tmp_path)) as program:
        yield program


@pytest.fixture
def ns(lab: Lab, rolltop: Rolltop, tmp_path: Path) -> Iterator[Namespace]:
    """A fresh namespace. `rolltop` now logs in as the operator, with it as the default."""
    with closing(Namespace(lab, rolltop, tmp_path)) as namespace:
        rolltop.env["KUBECONFIG"] = str(namespace.kubeconfig())
        yield namespace


@pytest.fixture
def gateway(lab: Lab, ns: Namespace, rolltop: Rolltop) -> Iterator[Gateway]:
    """An HTTP/1.1 gateway that `rolltop` now goes through."""
    with closing(Gateway(lab)) as proxy:
        rolltop.env["KUBECONFIG"] = str(ns.kubeconfig(server=proxy.url))
        yield proxy


@pytest.fixture
def link(lab: Lab, ns: Namespace, rolltop: Rolltop) -> Iterator[Link]:
    """A TCP relay that `rolltop` now goes through, still speaking HTTP/2."""
    with closing(Link(lab.port)) as relay:
        rolltop.env["KUBECONFIG"] = str(ns.kubeconfig(server=relay.url))
        yield relay


@pytest.fixture
def login(ns: Namespace, rolltop: Rolltop, tmp_path: Path) -> Login:
    """A kubeconfig to amend, which `rolltop` now uses, and kubectl to compare with."""
    return Login(ns, rolltop, tmp_path)
