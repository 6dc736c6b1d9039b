"""The files that let other programs read a release as it is."""
