"""A live class: what students send, and what the teacher sees of it."""
