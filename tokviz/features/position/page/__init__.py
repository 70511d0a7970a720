"""The Position and length page: `sections` read the controls, and `views` draw results."""
