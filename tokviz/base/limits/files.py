"""Files and corpora."""

from tokviz.base.limits.limit import MIB, Limit

FILE_LINE = Limit("One line of a file", 4 * MIB, "bytes", "Put each document on a line of its own.")
GZIP_SIZE = Limit("Unpacked gzip", 1024 * MIB, "bytes", "Unpack it first.", shared=50 * MIB)
GZIP_RATIO = Limit("Gzip that unpacks past 16 MiB", 200, "times its size", "Unpack it first.")
TABLE_TEXT = Limit(
    "Table or JSON array read whole",
    50_000_000,
    "characters",
    "Use a sample of its rows.",
    shared=10_000_000,
)
TABLE_COLUMNS = Limit("Columns of a table", 2_000, "columns", "Keep only the columns you need.")
WHOLE_FILE = Limit(
    "Workbook, or piped Parquet",
    512 * MIB,
    "bytes",
    "Save it as CSV, or give a Parquet file by its path.",
)
WORKBOOK_SIZE = Limit(
    "Unpacked Excel workbook", 512 * MIB, "bytes", "Save the sheet as CSV.", shared=50 * MIB
)
SHEET_CELLS = Limit(
    "Excel sheet, empty cells included",
    20_000_000,
    "cells",
    "Clear any stray cell far from the table, or save the sheet as CSV.",
    shared=2_000_000,
)
PARQUET_SIZE = Limit(
    "Unpacked Parquet that is uploaded or piped",
    1024 * MIB,
    "bytes",
    "Give its path to a command, or use a sample of its rows.",
    shared=50 * MIB,
)
FOLDER_FILES = Limit("Folder", 100_000, "files", "Name a folder inside it.")
GROUPS = Limit("Groups in a corpus", 500, "groups", "Group by a column with fewer values.")
SKEW_ROWS = Limit("Documents sampled for skew", 100_000, "documents", "Ask for fewer.")
