"""One folder a feature. A feature imports no other: what two need lives a floor below."""
