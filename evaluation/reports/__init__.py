"""What people are shown of runs: reports, leaderboards and suspect items, as tables and as files."""
