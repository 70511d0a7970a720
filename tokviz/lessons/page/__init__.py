"""The Lessons and Term report pages."""
