"""The classical baselines, and the leakage experiment. Running them needs the `baselines` extra."""

from ferdata.baselines.experiment import Leakage, leakage
from ferdata.baselines.predicting import baseline

__all__ = ["Leakage", "baseline", "leakage"]
