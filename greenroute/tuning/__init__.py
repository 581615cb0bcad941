"""Limits and check thresholds as the store's verdicts leave them; see docs/tuning.md."""
