"""The sections of the Fine-tuning page."""
