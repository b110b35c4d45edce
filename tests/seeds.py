"""The seeds of the property tests. UNDULA_TEST_SEEDS=300 runs that many in place of a few."""

import os

SEEDS = range(int(os.environ.get("UNDULA_TEST_SEEDS", 3)))
