"""The sections of the Model inputs page."""
