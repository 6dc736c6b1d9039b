"""New scenarios, and new episodes. Stored jobs name the handlers by this package's path."""

from generation.resuming import resume_notes as resume_notes
from generation.scenarios.episodes import write_episode as write_episode
from generation.scenarios.working import write_scenario as write_scenario
