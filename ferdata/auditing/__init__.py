"""Leaks and duplicates: finding them, and splits without them."""

from ferdata.auditing.auditor import Audit, audit
from ferdata.auditing.duplicates import THRESHOLD
from ferdata.auditing.findings import Finding

__all__ = ["THRESHOLD", "Audit", "Finding", "audit"]
