"""The Dagster code location."""

from lostconv_assets.defs.jobs import build_definitions

defs = build_definitions()
