"""Dividing parsed Markdown into notes: a bullet, a statement of a paragraph, or a row of a table."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode as Node

from integrations.imports.formats.text import has_words, statements

LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")
# A line in bold or in italics may serve as a heading, below the six real levels.
STYLED_LEVELS = {"strong": 7, "em": 8}
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
BREAKS = ("softbreak", "hardbreak")
# What may be left of a note that is struck through: a task's box, or a word in brackets on why.
REMARK = re.compile(r"\[[ xX]\]|\([^()]*\)")
TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# It also stands in for a heading or a bullet that is struck through, and so takes all that is under it.
STRUCK = "it is struck through."
BARE_CODE = "it is a block of code that no sentence introduces."


class Note(NamedTuple):
    line: int
    text: str
    # The headings, leading lines and bullets that it stands under, from the outermost.
    under: list[str]
    # Why it is no memory.
    left_out: str = ""


class Heading(NamedTuple):
    level: int
    line: int
    text: str


# A paragraph is taken apart into its statements before anything else is looked at.
Block = Node | Heading | Note


def notes_of(nodes: list[Node]) -> Iterator[Note]:
    return _notes([block for node in nodes for block in _blocks(node)], [])


def _notes(blocks: list[Block], under: list[str]) -> Iterator[Note]:
    headings: list[Heading] = []
    lead: list[str] = []
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, Heading):
            headings = [above for above in headings if above.level < block.level]
        context = [*under, *(heading.text for heading in headings), *lead]
        lead = []
        if isinstance(block, Heading):
            headings.append(block)
            is_empty = after is None or (isinstance(after, Heading) and after.level <= block.level)
            if is_empty and block.level in STYLED_LEVELS.values():
                yield Note(block.line, block.text, context)
        elif isinstance(block, Note):
            if block.text.endswith((":", "：")) and _is(after, *LISTS, "table", "blockquote"):
                lead = [block.text]
            else:
                yield _with_code(block, after)._replace(under=context)
        elif block.type in LISTS:
            for item in block.children:
                yield from _item(item, context)
        elif block.type == "table":
            yield from _rows(block, context)
        elif block.type == "blockquote":
            yield from _notes([each for child in block.children for each in _blocks(child)], context)
        elif block.type in CODE and not isinstance(before, Note):
            yield Note(_line(block), "", context, BARE_CODE)


def _blocks(node: Node) -> Iterator[Block]:
    if node.type == "heading":
        yield Heading(int(node.tag[1]), _line(node), _one_line(node))
    elif node.type == "paragraph":
        run: list[tuple[int, str]] = []
        for number, line in enumerate(_lines(node.children[0]), _line(node)):
            text = _text(line)
            if (level := _styled_level(line, text)) or text == STRUCK:
                yield from _statements(run)
                yield Heading(level, number, text) if level else Note(number, "", [], STRUCK)
                run = []
            else:
                run.append((number, text))
        yield from _statements(run)
    elif node.type == "html_block":
        visible = TAG.sub("", COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), node.content))
        yield from _statements(list(enumerate(map(str.strip, visible.split("\n")), _line(node))))
    else:
        yield node


def _statements(lines: list[tuple[int, str]]) -> Iterator[Note]:
    return (Note(number, text, []) for number, text in statements([each for each in lines if has_words(each[1])]))


def _styled_level(line: list[Node], text: str) -> int:
    spans = [node for node in line if node.type != "text" or node.content.strip(" :")]
    return STYLED_LEVELS.get(spans[0].type, 0) if len(spans) == 1 and not text.endswith((".", "!", "。")) else 0


def _item(item: Node, under: list[str]) -> Iterator[Note]:
    """A bullet with others under it is only their beginning. As a memory too, a forget of it would leave its words."""
    nodes = item.children
    text = _one_line(nodes[0]) if nodes and nodes[0].type == "paragraph" else ""
    rest = [block for node in nodes[bool(text) :] for block in _blocks(node)]
    if text and (not rest or _is(rest[0], *CODE)):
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
            said = "; ".join(f"{name}: {text}" if name else text for name, text in cells if text != STRUCK)
            is_struck = STRUCK in (cells[0][1], *(text for _, text in cells[1:] if len(cells) == 2))
            yield Note(_line(row), said, under, STRUCK if is_struck else "")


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
