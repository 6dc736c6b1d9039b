"""The tables of the bank, its flags, the taxonomy and uploads."""

from annotation.models.bank import Batch, Discard, Exposure, Family, Item, ItemRevision, Scenario, ScenarioRevision
from annotation.models.flags import Flag, FormerParent, Screening, UncheckedProject
from annotation.models.taxonomy import TaxonomyNode, TaxonomyRevision, TaxonomySignOff
from annotation.models.uploads import Upload, UploadPiece

__all__ = [
    "Batch",
    "Discard",
    "Exposure",
    "Family",
    "Flag",
    "FormerParent",
    "Item",
    "ItemRevision",
    "Scenario",
    "ScenarioRevision",
    "Screening",
    "TaxonomyNode",
    "TaxonomyRevision",
    "TaxonomySignOff",
    "UncheckedProject",
    "Upload",
    "UploadPiece",
]
