"""What a template does to a model: scores of answers, the format search, and a finding's cost."""
