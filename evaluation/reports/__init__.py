"""Reports and leaderboards for people: tables, pages and the self-contained file."""
