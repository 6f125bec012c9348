"""`headers/` -> one out-of-line cffi module for each folder."""
