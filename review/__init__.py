"""Blind review of items. Each package imports only later ones: figures, workbench, disputes, exercises, rounds."""
