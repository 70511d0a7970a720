"""The Attention page: `sections` read the controls, and `views` draw results."""
