"""Doubts about items: raising and closing them, and the checks by code that raise some."""
