"""Leaks and duplicates: finding them, and splits without them."""

from ferdata.auditing.duplicates import THRESHOLD
from ferdata.auditing.findings import Finding
from ferdata.auditing.result import Audit, audit

__all__ = ["THRESHOLD", "Audit", "Finding", "audit"]
