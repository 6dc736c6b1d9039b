"""Making a release: choosing its items, the preview, the dev split, and writing and recording it."""
