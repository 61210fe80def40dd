"""Defaults that both `--help` and the code behind it need. Importing this costs nothing."""

TEST_SIZE = 0.2
NDM_ZERO_RATE = 0.1
TOP_PHRASES = 5
LONGEST_WINDOW = 32
MAX_NOVELTY = 0.99
