"""Carries out a run's specification: plans, calls, the spend ledger, and what is stored."""
