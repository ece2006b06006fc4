"""Dividing parsed Markdown into notes: a bullet, a statement, an answered question, a procedure or a table's row."""

import html
import re
from collections.abc import Iterator
from itertools import chain, repeat
from textwrap import indent
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode as Node

from integrations.imports.formats.text import (
    ANSWER,
    COLONS,
    ENDED,
    NUMBER,
    QUESTION_MARKS,
    Note,
    answered,
    asks,
    has_words,
    is_telling,
    statements,
)

LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")
# A line in bold or in italics may serve as a heading, below the six real levels.
STYLED_LEVELS = {"strong": 7, "em": 8}
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
BREAKS = ("softbreak", "hardbreak")
# What may be left of a note that is struck through: a task's box, or a word in brackets on why.
REMARK = re.compile(r"\[[ xX]\]|\([^()]*\)")
TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# Tags that end a line as it is shown, and the places at which a table's rows begin and end.
LINE_TAG = re.compile(r"</?(?:p|div|li|dt|dd|h[1-6]|summary|caption|td|th)\b[^<>]*>", re.IGNORECASE)
BREAK_TAG = re.compile(r"<br\b[^<>]*>", re.IGNORECASE)
ROW_EDGE = re.compile(r"(?=<tr\b|<table\b)|(?<=</tr>)|(?<=</table>)", re.IGNORECASE)
CELL_TAG = re.compile(r"<t([dh])\b[^<>]*>", re.IGNORECASE)
# As MkDocs, Docusaurus and GitHub write it. A title may follow.
ADMONITION = re.compile(r'(?:!!!|\?\?\?\+?|:{3,}) ?[A-Za-z]+(?: "(.*)"|\[(.*)\])?|\[![A-Za-z]+\][+-]?(?: (.*))?')
# A heading under which nothing holds any more.
RETIRED = re.compile(r"\W*(?:archived?|deleted|removed|outdated|obsolete|deprecated)(?: notes| memories)?\W*")
# It also stands in for a heading or a bullet that is struck through, and so takes all that is under it.
STRUCK = "it is struck through."
BARE_CODE = "it is a block of code that no sentence introduces."


class Heading(NamedTuple):
    level: int
    line: int
    text: str


# A paragraph is taken apart into its statements before anything else is looked at.
Block = Node | Heading | Note


def notes_of(nodes: list[Node]) -> Iterator[Note]:
    return _notes(_all_blocks(nodes), [])


def why_left_out(note: Note) -> str:
    if note.left_out or STRUCK in note.under:
        return note.left_out or STRUCK
    return "it stands under a heading that retires it." if any(map(_retires, note.under)) else ""


def _retires(heading: str) -> bool:
    return bool(RETIRED.fullmatch(heading.lower()))


def _notes(blocks: list[Block], under: list[str]) -> Iterator[Note]:
    headings: list[Heading] = []
    lead: list[str] = []
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, Heading):
            headings = [above for above in headings if above.level < block.level]
        elif _begins_anew(before, block):
            headings = [above for above in headings if above.level < STYLED_LEVELS["strong"] or _retires(above.text)]
        context = [*under, *(heading.text for heading in headings), *lead]
        lead = []
        if isinstance(block, Heading):
            headings.append(block)
            is_empty = after is None or (isinstance(after, Heading) and after.level <= block.level)
            if is_empty and block.level in STYLED_LEVELS.values():
                yield Note(block.line, block.text, context)
        elif isinstance(block, Note):
            is_followed = _is(after, *LISTS, "table", "blockquote")
            if is_followed and block.text.endswith((*COLONS, *QUESTION_MARKS)):
                lead = [f"{block.opening} {block.text}".lstrip()]
            else:
                lead = [block.opening] if is_followed and block.opening else []
                yield _with_code(block, after)._replace(under=context)
        elif block.type == "ordered_list" and len(block.children) > 1 and any(map(is_telling, context)):
            yield from _procedure(block, context)
        elif block.type in LISTS:
            yield from answered(note._replace(marker="- ") for item in block.children for note in _item(item, context))
        elif block.type == "table":
            yield from _rows(block, context)
        elif block.type == "blockquote":
            yield from _notes(_all_blocks(block.children), context)
        elif block.type in CODE and not isinstance(before, Note):
            yield Note(_line(block), "", context, BARE_CODE)


def _begins_anew(before: Block | None, block: Block) -> bool:
    """Whether it is past what a line in bold heads: one paragraph, and one list or table."""
    if isinstance(before, Heading):
        return False
    return (isinstance(block, Note) and block.opens) or _is(before, *LISTS, "table", "blockquote")


def _all_blocks(nodes: list[Node]) -> list[Block]:
    blocks: list[Block] = []
    for before, node in zip([None, *nodes], nodes, strict=False):
        if (
            node.type == "code_block"
            and before
            and before.type == "paragraph"
            and ADMONITION.fullmatch(_one_line(before))
        ):
            # The text of an admonition is indented as code is.
            blocks += _statements(list(enumerate(map(str.strip, node.content.split("\n")), _line(node))))
        else:
            blocks += _blocks(node)
    return list(answered(blocks))


def _blocks(node: Node) -> Iterator[Block]:
    if node.type == "heading":
        yield Heading(int(node.tag[1]), _line(node), _one_line(node))
    elif node.type == "paragraph":
        yield from _paragraph(node)
    elif node.type == "html_block":
        yield from _html(node)
    else:
        yield node


def _paragraph(node: Node) -> Iterator[Block]:
    run: list[tuple[int, str]] = []
    opens, before = True, ""
    for number, line in enumerate(_lines(node.children[0]), _line(node)):
        text = _text(line)
        if marker := ADMONITION.fullmatch(text):
            text = "".join(marker.groups(""))
        elif _is_decoration(line) and (not before or ENDED.search(before)):
            continue
        level = 0 if asks(text) or asks(before) or ANSWER.match(text) else _styled_level(line, text)
        if level or text == STRUCK:
            yield from _statements(run, opens)
            yield Heading(level, number, text) if level else Note(number, "", [], STRUCK, opens and not run)
            run, opens = [], False
        else:
            run.append((number, text))
        if text != STRUCK:
            before = "" if level else text
    yield from _statements(run, opens)


def _html(node: Node) -> Iterator[Note]:
    number, opens = _line(node), True
    names: list[str] = []
    for part in ROW_EDGE.split(COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), node.content)):
        before, *cells = CELL_TAG.split(part)
        if before.lower().startswith("<table"):
            names = []
        lines = [
            (n, _visible(each)) for n, line in enumerate(before.split("\n"), number) for each in LINE_TAG.split(line)
        ]
        notes = _statements(lines, opens)
        texts = [_visible(cell) for cell in cells[1::2]]
        if len(texts) > 1 and not names and "d" not in map(str.lower, cells[::2]):
            names = texts
        elif said := _said([each for each in zip(chain(names, repeat("")), texts, strict=False) if has_words(each[1])]):
            notes.append(Note(number, said, [], opens=opens and not notes))
        yield from notes
        number, opens = number + part.count("\n"), opens and not notes


def _visible(markup: str) -> str:
    return " ".join(html.unescape(TAG.sub("", LINE_TAG.sub(" ", BREAK_TAG.sub(" ", markup)))).split())


def _statements(lines: list[tuple[int, str]], opens: bool = True) -> list[Note]:
    notes = statements([each for each in lines if has_words(each[1])])
    return notes if opens else [note._replace(opens=False) for note in notes]


def _is_decoration(nodes: list[Node]) -> bool:
    """Whether it has no words but those of images, and of links to places on the same page."""
    return all(
        node.type == "image"
        or (node.type == "link" and str(node.attrs["href"]).startswith("#"))
        or (node.type == "html_inline" and node.content.lower().startswith("<img"))
        or (_is_decoration(node.children) if node.children else not has_words(node.content))
        for node in nodes
    )


def _styled_level(line: list[Node], text: str) -> int:
    spans = [node for node in line if node.type != "text" or node.content.strip(" :")]
    return STYLED_LEVELS.get(spans[0].type, 0) if len(spans) == 1 and not text.endswith((".", "!", "。")) else 0


def _procedure(steps: Node, under: list[str]) -> Iterator[Note]:
    """One note, in which each step has its number and what is indented under it."""
    lines: list[str] = []
    for number, item in enumerate(steps.children, int(steps.attrs.get("start", 1))):
        above: list[str] = []
        for note in _item(item, under):
            if why_left_out(note):
                yield note
                continue
            path = [*filter(None, note.under[len(under) :]), f"{note.opening} {note.text}".lstrip()]
            for depth, text in enumerate(path):
                if not above and not depth:
                    lines.append(f"{number}. {text}")
                elif path[: depth + 1] != above[: depth + 1]:
                    lines.append(indent(text if NUMBER.match(text) else f"- {text}", "  " * max(depth, 1)))
            above = path
    if lines:
        yield Note(_line(steps), "\n".join(lines), under)


def _item(item: Node, under: list[str]) -> Iterator[Note]:
    """A bullet with others under it is only their beginning. As a memory too, a forget of it would leave its words."""
    nodes = item.children
    text = _one_line(nodes[0]) if nodes and nodes[0].type == "paragraph" else ""
    rest = _all_blocks(nodes[bool(text) :])
    if text and _is_decoration(nodes[0].children):
        notes = [*_notes(rest, [*under, text])]
    elif text and (not rest or _is(rest[0], *CODE)):
        own = Note(_line(item), text, under, STRUCK if text == STRUCK else "")
        notes = [_with_code(own, rest[0] if rest else None), *_notes(rest[1:], [*under, text])]
    else:
        notes = [*_notes(rest, [*under, text])]
        if text != STRUCK and all(note.left_out for note in notes):
            notes.insert(0, Note(_line(item), text, under))
    return (note for note in notes if note.left_out or has_words(note.text))


def _rows(table: Node, under: list[str]) -> Iterator[Note]:
    header, *rows = (row for part in table.children for row in part.children)
    names = [_one_line(cell) for cell in header.children]
    for row in rows:
        cells = [
            (name, text) for name, text in zip(names, map(_one_line, row.children), strict=False) if has_words(text)
        ]
        if cells:
            is_struck = STRUCK in (cells[0][1], *(text for _, text in cells[1:] if len(cells) == 2))
            yield Note(_line(row), _said(cells), under, STRUCK if is_struck else "")


def _said(cells: list[tuple[str, str]]) -> str:
    return "; ".join(f"{name}: {text}" if name else text for name, text in cells if text != STRUCK)


def _with_code(note: Note, after: Block | None) -> Note:
    if isinstance(after, Node) and after.type in CODE:
        return note._replace(text=f"{note.text}\n{after.content.rstrip()}")
    return note


def _is(block: Block | None, *types: str) -> bool:
    return isinstance(block, Node) and block.type in types


def _line(node: Node) -> int:
    return node.map[0] + 1 if node.map else 1


def _lines(inline: Node) -> list[list[Node]]:
    lines: list[list[Node]] = [[]]
    for node in inline.children:
        if node.type in BREAKS:
            lines.append([])
        else:
            lines[-1].append(node)
    return lines


def _one_line(node: Node) -> str:
    return _text(node.children[0].children)


def _text(nodes: list[Node]) -> str:
    """As it is shown, without what is struck through."""
    text = re.sub(" {2,}", " ", "".join(map(_shown, nodes))).strip()
    is_struck = any(each.type == "s" for node in nodes for each in node.walk())
    return STRUCK if is_struck and not has_words(REMARK.sub("", text)) else text


def _shown(node: Node) -> str:
    inner = "".join(map(_shown, node.children))
    match node.type:
        case "s":
            return ""
        case "softbreak" | "hardbreak":
            return " "
        case "html_inline":
            return " " if re.match("<!--|<br", node.content) else node.content
        case "link" if node.markup != "autolink" and inner != (address := node.attrs["href"]):
            return f"{inner} ({address})"
        case "strong" if node.markup == "__" and inner.isidentifier():
            # Such as __init__.py.
            return f"__{inner}__"
        case _:
            return inner if node.children else node.content
