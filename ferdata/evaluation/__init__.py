"""Scoring predictions as each paper did, with intervals."""

from ferdata.evaluation.comparison import results_table
from ferdata.evaluation.result import Score
from ferdata.evaluation.scoring import score

__all__ = ["Score", "results_table", "score"]
