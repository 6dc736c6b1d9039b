"""Copied into each release, and run there by other programs.

Of sombench they may import only `sombench_core.reading`, whose source `tasks.py` puts in place of the import.
"""
