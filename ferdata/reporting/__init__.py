"""Reports on some files: a page to look at, and counts and hashes to send."""

from ferdata.reporting.checking import Check, check
from ferdata.reporting.page import report

__all__ = ["Check", "check", "report"]
