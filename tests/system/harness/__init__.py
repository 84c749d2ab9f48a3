"""Starts real shortwire processes and talks to them. conftest.py has the fixtures."""
from .api import Api, Reply, assert_problem, assert_redirect, unique
from .deployment import Deployment, Serve, Split
from .polling import eventually, throughout
from .process import BINARY, ROOT, Process
from .sandbox import Sandbox
from .scenarios import aliases, assert_leads, at_once, cache_lookups, create_expiring, warm

__all__ = [
    "Api", "BINARY", "Deployment", "Process", "ROOT", "Reply", "Sandbox", "Serve", "Split",
    "aliases", "assert_leads", "assert_problem", "assert_redirect", "at_once", "cache_lookups",
    "create_expiring", "eventually", "throughout", "unique", "warm",
]
