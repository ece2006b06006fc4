import json
import re
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from governance.erasure import namespace_reports
from governance.erasure.reports import FORMAT
from governance.signing import is_signed_by

PUBLIC_KEY = re.compile(r"[A-Za-z0-9+/]{43}=")


class Command(BaseCommand):
    help = "Check an erasure's report or a forget's certificate. It needs no database, vault or network."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--public-key",
            metavar="KEY",
            help="The key that must have signed it, in base64 as GET /api/v1/signing-keys gives it.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        report = _read(options["file"])
        signature = report["signature"]
        expected = options["public_key"]
        if expected is not None and not PUBLIC_KEY.fullmatch(expected.strip()):
            raise CommandError("--public-key must be 32 bytes in base64, as GET /api/v1/signing-keys gives them.")
        if not is_signed_by(report, signature.get("public_key")):
            raise CommandError("The signature does not hold: the report was changed after it was signed.")
        if expected is not None and not is_signed_by(report, expected.strip()):
            raise CommandError("The report was signed with another key than the one given.")
        says = _of_a_forget(report) if report.get("type") == "forget" else _of_an_erasure(report)
        self.stdout.write(f"The signature holds. {says}")
        if expected is None:
            self.stdout.write(
                f"It was checked with the key that it carries, {signature['public_key']}\n"
                "Anyone can make such a key: compare it with the operator's, or pass that as --public-key."
            )


def _of_an_erasure(report: dict[str, Any]) -> str:
    if report.get("status") != "verified":
        raise CommandError("The signature holds, but the report says that the erasure failed.")
    if report.get("type") == namespace_reports.TYPE:
        return (
            f"The namespace {report.get('namespace')} was erased with all of its accounts, "
            f"and verified at {report.get('finished_at')}."
        )
    return (
        f"Account {report.get('account_ref')} was erased"
        f"{' and sealed' if report.get('sealed') else ''}, and verified at {report.get('finished_at')}."
    )


def _of_a_forget(certificate: dict[str, Any]) -> str:
    if certificate.get("status") != "verified":
        raise CommandError("The signature holds, but the certificate says that the vault still has keys of the forget.")
    said = "Account {} forgot at {}, and its keyring was checked at {}.".format(
        *map(certificate.get, ("account_ref", "forgotten_at", "checked_at"))
    )
    if certificate.get("in_format_1_backups"):
        said += " Backups in format 1 may still hold what it forgot."
    if certificate.get("vectors") == "masked":
        said += " Older backups may still hold its masked vectors."
    return said


def _read(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats, parse_float=_number)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise CommandError(f"{path} is not a report in JSON: {error}.") from None
    if not isinstance(report, dict) or "signature" not in report:
        raise CommandError(f"{path} is not an erasure report, nor a certificate.")
    if not isinstance(report["signature"], dict):
        raise CommandError("The report is not signed, because the erasure was still running: fetch it again.")
    if report.get("format") != FORMAT:
        raise CommandError("The report is in a format that this release does not know.")
    return report


def _number(text: str) -> float:
    """To RFC 8785, 1.0 is 1."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person would read the first of two equal names, and the signature cover the second."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a field is given twice")
    return fields
