"""Glitch scan."""

from tokviz.base.limits.limit import MIB, Limit

WEIGHTS_HEADER = Limit(
    "Header of a weights file", 100 * MIB, "bytes", "Check that it is a safetensors file."
)
EMBEDDINGS = Limit(
    "Embedding tensors", 32_768 * MIB, "bytes", "Scan a smaller model.", shared=2_048 * MIB
)
REFERENCE_ROWS = Limit("Reference set", 5_000, "ids", "A dozen unused tokens are enough.")
VERIFIED_TOKENS = Limit(
    "Suspects and controls to verify", 5_000, "tokens", "Verify fewer at a time.", shared=200
)
