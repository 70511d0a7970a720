"""How a model puts a split word back together, layer by layer."""
