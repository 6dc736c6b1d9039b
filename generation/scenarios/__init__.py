"""New scenarios, over paradigm × perspective × length. Stored jobs name the handler by this package's path."""

from generation.resuming import resume_notes as resume_notes
from generation.scenarios.working import write_scenario as write_scenario
