"""Statistics over many documents, and skew between two samples."""
