"""Scoring predictions as each paper did, with intervals."""

from ferdata.evaluation.presentation import Score
from ferdata.evaluation.results import results_table
from ferdata.evaluation.scorer import score

__all__ = ["Score", "results_table", "score"]
