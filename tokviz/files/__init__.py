"""The one file reader: whole texts, lines, rows and documents."""
