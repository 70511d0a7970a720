"""Template search."""

from tokviz.base.limits.limit import Limit

SEARCH_FORMATS = Limit("Format search", 200, "formats", "Ask for fewer.", shared=32)
SEARCH_ROWS = Limit("Format search", 20_000, "rows", "Take a sample with --rows.", shared=400)
