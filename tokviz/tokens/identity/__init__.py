"""What a tokenizer holds, and the fingerprint by which a change is noticed."""
