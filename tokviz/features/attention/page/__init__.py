"""The Attention page's widgets."""
