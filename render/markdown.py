"""A model's Markdown as lines, with nothing in it hidden or obeyed.

Rich's own Markdown drops HTML, hides where a link leads, decodes entities into invisible
characters, and cuts a table's cells short.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.text import Text

from peerturn.render.layout import GAP, Lines, beside, dim, fields, indent, widest, wrap
from peerturn.render.text import harmless

# What these rules would have consumed stays as it was typed.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["entity", "escape", "image", "link", "autolink", "reference"])
)
_LEAST_WIDTH = 12
_MOST_COLUMNS = 20


def markdown(text: str, width: int) -> list[Text] | None:
    """The lines, or `None` if they would not fit or would lose a letter or a digit."""
    source = harmless(text, multiline=True)
    if any(line.count("|") > _MOST_COLUMNS for line in source.split("\n")):
        return None  # The parser would fill every later line out to as many cells.
    try:
        lines = list(_blocks(SyntaxTreeNode(_PARSER.parse(source)).children, width))
    except RecursionError:  # Emphasis can nest without limit.
        return None
    lost = Counter(source) - Counter("".join(line.plain for line in lines))
    if not lines or any(map(str.isalnum, lost)) or any(line.cell_len > width for line in lines):
        return None
    return lines


def _blocks(nodes: Sequence[SyntaxTreeNode], width: int, *, tight: bool = False) -> Lines:
    for number, node in enumerate(nodes):
        if number and not tight:
            yield Text()
        yield from _block(node, max(width, _LEAST_WIDTH))


def _block(node: SyntaxTreeNode, width: int) -> Iterable[Text]:
    match node.type:
        case "heading":
            return wrap(_spans(node, "bold underline"), width)
        case "bullet_list" | "ordered_list":
            return (line for item in node.children for line in _item(item, width))
        case "blockquote":
            return indent(_blocks(node.children, width - 2), dim("> "), dim("> "))
        case "fence" | "code_block":
            code = indent(wrap(Text(node.content.rstrip("\n"), "cyan"), width - 2), "  ")
            return [*(wrap(dim(node.info), width) if node.info else ()), *code]
        case "table":
            rows = [row.children for part in node.children for row in part.children]
            return _table([[_spans(cell) for cell in row] for row in rows], width)
        case "hr":
            return [dim("─" * width)]
    return wrap(_spans(node), width)


def _item(item: SyntaxTreeNode, width: int) -> Lines:
    mark = f"{item.info}{item.markup} " if item.info else "• "
    lines = list(_blocks(item.children, width - len(mark), tight=True))
    return indent(lines or [Text()], dim(mark))


def _table(rows: list[list[Text]], width: int) -> Lines:
    """In columns if they fit, and otherwise each row as a list of its cells."""
    heading, *body = rows
    widths = [widest(column) for column in zip(*rows, strict=True)]
    if sum(widths) + GAP * (len(widths) - 1) <= width:
        for cell in heading:
            cell.stylize("bold")
        for row in heading, [dim("─" * each) for each in widths], *body:
            yield from beside([[cell] for cell in row], widths)
        return
    for number, row in enumerate(body):
        if number:
            yield Text()
        yield from fields([(h.plain, cell) for h, cell in zip(heading, row, strict=True)], width)


def _spans(parent: SyntaxTreeNode, style: str = "") -> Text:
    text = Text(style=style)
    for node in parent.children:
        match node.type:
            case "text":
                text.append(node.content)
            case "code_inline":
                text.append(node.content, "cyan")
            case "softbreak" | "hardbreak":
                text.append("\n")
            case "strong" | "em" if "_" in node.markup or _ends_in_a_word(text):
                # Far more often `__init__` or `2*3*4` than emphasis.
                text.append(node.markup).append_text(_spans(node)).append(node.markup)
            case "strong" | "em":
                text.append_text(_spans(node, "bold" if node.type == "strong" else "italic"))
            case _:
                text.append_text(_spans(node))
    return text


def _ends_in_a_word(text: Text) -> bool:
    last = text.plain[-1:]
    return last.isascii() and last.isalnum()
