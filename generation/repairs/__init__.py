"""Draft repairs, written from reviewers' notes and flags. Stored jobs name the handlers by this package's path."""

from generation.repairs.scenarios import write_scenario_repair as write_scenario_repair
from generation.repairs.working import write_repair as write_repair
