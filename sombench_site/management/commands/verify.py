from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from evaluation.commands import score_line
from evaluation.figures.cautions import cautions
from releases.folders import Verification
from releases.signing.signatures import is_public_key
from sombench_core import commands
from sombench_core.text import printable, to_json
from sombench_site.operations.verify import verify

_SHOWN = 50
_OF_AN_ITEM = ("id", "revision", "split", "story", "question", "options", "answer", "reference")


def _read_key(given: str | None) -> str:
    """An empty one is refused: a script's unset variable mustn't turn the check off."""
    if given is None:
        return ""
    text = given.strip().lower()
    if not is_public_key(text) and Path(given).is_file():
        with Path(given).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(200).strip().lower()
    if not is_public_key(text):
        raise CommandError("--public-key takes 64 hexadecimal digits, or a file that holds them.")
    return text


def _signer_line(finding: Verification, public_key: str) -> str:
    if not finding.signer:
        return "It has no signature, so the signer wasn't checked."
    if public_key:
        return f"Signed on {finding.signed_at} by the key given."
    return (
        f"The signer wasn't checked. It was signed on {finding.signed_at} by {finding.signer}, "
        "but anyone can make a key: give the authors' with --public-key."
    )


class Command(commands.Command):
    help = "Check a release's or a run's folder or zip, a receipt or a disclosure, with no database or network."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", metavar="PATH", type=Path)
        parser.add_argument("--digest", default="", help="the digest that it must have, as published")
        parser.add_argument("--public-key", metavar="KEY", help="who must have signed it: the key, or a file with it")
        parser.add_argument("--receipt", metavar="FILE", type=Path, help="the receipt that it must agree with")
        commands.add_json_flag(parser)

    def handle(self, *args: Any, path: Path, digest: str, **options: Any) -> None:
        public_key = _read_key(options["public_key"])
        finding = verify(path, digest=digest, public_key=public_key, receipt=options["receipt"])
        result = {
            "ok": not finding.differences,
            "kind": finding.kind,
            "digest": finding.digest,
            "differences": finding.differences,
            "signature": {"public_key": finding.signer, "signed_at": finding.signed_at} if finding.signer else None,
            "signer_checked": bool(public_key) and not finding.differences,
            "skipped": finding.skipped,
        }
        if finding.differences:
            if self.as_json:
                self.result(result, "")
            more = [f"… and {len(finding.differences) - _SHOWN} more."] if len(finding.differences) > _SHOWN else []
            heading = f"This is not a whole, unchanged {finding.kind}."
            raise CommandError("\n".join([heading, *finding.differences[:_SHOWN], *more]))
        if finding.skipped:
            self.warn(f"Outside the digest, and not checked: {printable(', '.join(finding.skipped), 1000)}")
        facts, text = self.about_run(finding) if finding.kind == "run" else self.about_release(finding)
        self.result(result | facts, f"{text}\nDigest: {finding.digest}\n{_signer_line(finding, public_key)}")

    def about_run(self, finding: Verification) -> tuple[dict[str, Any], str]:
        for caution in cautions(finding.manifest, finding.report):
            self.warn(printable(caution, 1000))
        score = score_line(finding.report["model"], finding.report["overall"])
        facts = {"items": finding.manifest["items"], "overall": finding.report["overall"]}
        return facts, f"OK: the report follows from the records.\n{score}"

    def about_release(self, finding: Verification) -> tuple[dict[str, Any], str]:
        items, reviews = finding.manifest["counts"]["items"], finding.manifest["reviews"]
        holds = f"{items} items, on " + "{total} reviews ({exposed} exposed, {scripted} scripted)".format_map(reviews)
        if finding.kind == "release":
            return {"items": items}, f"OK: {holds}."
        name = printable(f"{finding.manifest['project']['slug']} {finding.manifest['version']}")
        if finding.kind == "receipt":
            return {"items": items}, f"OK: the receipt of {name} is as it was signed. It states {holds}."
        shown = [
            f"  {each}: {printable(to_json(finding.item[each]), 50_000)}"
            for each in _OF_AN_ITEM
            if finding.item.get(each)
        ]
        heading = f"OK: this is one of the {items} items in the receipt of {name}."
        return {"items": items, "item": finding.item}, "\n".join([heading, *shown])
