"""Limits on evals, sessions and jails. Those on results are in `sandbox.guest.results`."""

KIB = 1024
MIB = 1024 * KIB

CODE_BYTES = 128 * KIB
CONDITION_BYTES = 16 * KIB
COMPILED_BYTES = 4 * MIB  # constant folding can blow small source up
EVAL_FILE_BYTES = MIB
NAME_BYTES = 128
VERSION_BYTES = 128
NESTING = 200
COMPREHENSION_NESTING = 20  # deeper ones crash the compiler of some CPython releases
PROBLEMS_PER_FIELD = 100

DEFAULT_TIMEOUT_SECONDS = 30.0
TIMEOUT_SECONDS = 60.0
MEMORY_BYTES = 512 * MIB
ANSWER_BYTES = (
    512 * KIB
)  # The largest answer takes two thirds of this, with every character escaped.

SESSION_BYTES = 25 * MIB
SESSION_NESTING = 100
IDENTIFIER_BYTES = 512
# A Collector's batch of 8,192 spans with 100 attributes each has about 3,400,000 values.
REQUEST_VALUES = 5_000_000
REQUEST_PARTS = 200_000  # spans, log records, events and links, with their resources and scopes
REPEATED_BYTES = 128 * MIB  # of a request's resources, each counted once for each of its spans
UNPACKED_BYTES = 1024 * MIB  # a gzipped file, or the samples of an archive
JSON_VALUE_BYTES = 256 * MIB  # one line, or one file that is not JSON Lines
