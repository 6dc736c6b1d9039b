"""What a site's administrator runs: backups, `doctor`, `verify`, the demo and the cleanup."""
