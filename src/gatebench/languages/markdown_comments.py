"""Markdown's `<!-- -->` comments. Pygments misses them, and takes a fenced example for one."""

import re

from gatebench.languages.offsets import find_or_end

_FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*(`{3,}(?=[^`]*$)|~{3,})")
_LIST_ITEM = re.compile(r" *(?:[-*+]|\d+[.)]) +")
_INLINE = re.compile(r"\\.|(?P<ticks>`+)|<!--|(?<=\{)/\*")


def markdown_comments(text: str, is_mdx: bool) -> list[tuple[int, int]]:
    """The span of each comment outside code blocks and inline code."""
    closers = {"<!--": "-->"}
    if is_mdx:
        closers["/*"] = "*/"
    spans: list[tuple[int, int]] = []
    position = 0
    margin = 0  # the indent of the current list item; four more make a code block
    in_paragraph = False
    while position < len(text):
        end = find_or_end(text, "\n", position)
        line = text[position:end].expandtabs(4)
        indent = len(line) - len(line.lstrip())
        if not line.strip() or (indent >= margin + 4 and not in_paragraph):
            in_paragraph = False
        elif fence := _FENCE.match(line):
            closer = re.compile(rf"^[ \t>]*{fence[1]}{fence[1][0]}*[ \t]*$", re.MULTILINE).search(text, end)
            end = closer.end() if closer else len(text)
            in_paragraph = False
        else:
            item = _LIST_ITEM.match(line)
            margin = item.end() if item else min(margin, indent)
            end = _read_prose(text, position, closers, spans)
            in_paragraph = not line.startswith("#")
        position = end + 1
    return spans


def _read_prose(text: str, position: int, closers: dict[str, str], spans: list[tuple[int, int]]) -> int:
    """Add a line's comments to `spans`, and return the end of the last line that they reach."""
    line_end, paragraph_end = find_or_end(text, "\n", position), 0
    while found := _INLINE.search(text, position, line_end):
        position = found.end()
        if found["ticks"]:
            if position > paragraph_end:
                paragraph_end = find_or_end(text, "\n\n", position)
            closer = re.compile(rf"(?<!`){found[0]}(?!`)").search(text, position, paragraph_end)
            if closer:
                position = closer.end()
        elif found[0] in closers and (close := text.find(closers[found[0]], position)) >= 0:
            position = close + len(closers[found[0]])
            spans.append((found.start(), position))
        if position > line_end:
            line_end = find_or_end(text, "\n", position)
    return line_end
