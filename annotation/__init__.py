"""The item bank: item types, taxonomy, scenarios, items, revisions, statuses, keys, import and export."""
