"""The item bank: taxonomy, scenarios, items, revisions, exposure, import and export."""
