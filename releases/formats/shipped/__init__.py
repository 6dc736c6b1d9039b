"""Copied into each release, and run there by other programs.

Of sombench they may import only each other and `sombench_core.reading`. `tasks.py` puts the source in place of
the import, which must be of one line.
"""
