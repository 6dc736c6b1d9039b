"""Speed measurements. `docs/performance.md` has the figures and how to run them."""
