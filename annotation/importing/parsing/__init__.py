"""Turns raw rows into checked content. `file_parser` goes through a file, and calls `rows` for each row."""
