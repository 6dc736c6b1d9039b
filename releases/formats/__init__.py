"""The files that let other programs read a release as it is.

A new export format is one module with a subclass of `base.ExportFormat`, and one line in `writer.FORMATS`.
"""
