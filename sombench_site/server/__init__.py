"""The web server that `sombench serve` runs."""
