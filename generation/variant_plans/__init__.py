"""What plans of rewrites and of hardening share: an even sample, its spread, and what it asks of the team."""
