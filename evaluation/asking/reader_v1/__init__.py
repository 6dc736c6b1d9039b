"""The reading rules of version 0.1.0, which its runs are resumed and verified by. Never change them."""
