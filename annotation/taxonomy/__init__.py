"""A project's dimensions, sub-dimensions and paradigms: reading, editing, importing and exporting them."""
