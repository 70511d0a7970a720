"""The Position and length page's widgets."""
