"""Position and length: what moving or cutting a text does to a model."""
