"""What the end-to-end tests drive: the lab, the program, a terminal and faulty networks."""

from .cluster import Lab, Namespace
from .gateway import Gateway
from .helm import Helm
from .link import Link
from .login import Login
from .program import Process, Result, Rolltop
from .terminal import Terminal
from .waiting import wait_until

__all__ = [
    "Gateway",
    "Helm",
    "Lab",
    "Link",
    "Login",
    "Namespace",
    "Process",
    "Result",
    "Rolltop",
    "Terminal",
    "wait_until",
]
