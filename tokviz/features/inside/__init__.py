"""What a tokenizer does inside, step by step.

The libraries only give the result, so each algorithm is written out again here, to be read and
not to be fast. A trace is checked against the library's ids before anyone sees it.
"""
