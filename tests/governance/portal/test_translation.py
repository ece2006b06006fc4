import ast
import gettext
import re
from pathlib import Path

import pytest
from django.conf import settings
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[3]
CALL = re.compile(r"""(?<![\w.])(n?gettext|_)\(u?("[^"]*"|'[^']*')""")
PLACEHOLDER = re.compile(r"%\(\w+\)s")
OUR_WORDS = re.compile(
    r"\b(revision|candidate|namespace|trust|commit|receipt|tombstone|generation|ledger|vault|stale|faded|session)", re.I
)


def messages():
    """Each text of the page, and whether it has plural forms."""
    sources = [templatize(file.read_text()) for file in (ROOT / "templates/portal").rglob("*.html")]
    sources += [ast.unparse(ast.parse(file.read_text())) for file in (ROOT / "governance/portal").rglob("*.py")]
    found = {ast.literal_eval(text): call == "ngettext" for source in sources for call, text in CALL.findall(source)}
    assert {"Is this right?", "Memory is paused."} <= set(found)
    return found


@pytest.mark.parametrize("language", [code for code, _ in settings.LANGUAGES if code != "en"])
def test_the_compiled_translation_has_every_text(language):
    catalogue = gettext.translation("django", settings.LOCALE_PATHS[0], [language])

    for text, is_plural in messages().items():
        translated = catalogue.ngettext(text, text, 1) if is_plural else catalogue.gettext(text)
        assert translated != text, "Translate it, then run `make messages`."
        assert is_plural or PLACEHOLDER.findall(translated) == PLACEHOLDER.findall(text)


def test_the_page_uses_none_of_the_projects_own_words():
    assert [text for text in messages() if OUR_WORDS.search(text)] == []
