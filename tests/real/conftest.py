"""These tests run on a real kubelet and containerd; tests/lab/README.md describes that lab."""

import pytest

import plane
import real

pytest.register_assert_rewrite("harness")

from harness import fixtures  # noqa: E402


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(fixtures)


def pytest_sessionstart(session: pytest.Session) -> None:
    if root := fixtures.start_lab(session, plane.temporary(real.up, real.down)):
        real.join_network(root)
