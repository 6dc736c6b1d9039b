"""The figures of a run, computed from its records. Pure, so that `sombench verify` needs no database."""
