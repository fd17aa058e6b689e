"""Tables and text as LaTeX that needs only booktabs, and compiles whatever the names contain."""

import re
import unicodedata
from collections.abc import Sequence

from analysis.report.table import Table
from analysis.report.wording import printable

_ROWS_PER_PAGE = 40
_LINES_PER_PAGE = 44
_CHARACTERS_PER_LINE = 112
"""What fits across the page in the small type that wide tables use."""

_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    '"': "{''}",
    **{"“": "{``}", "”": "{''}", "‘": "{`}", "’": "{'}", "–": "{--}", "—": "{---}", "…": r"\ldots{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}"},
    **{"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "¿": r"\textquestiondown{}", "¡": r"\textexclamdown{}"},
    **{
        character: f"${command}$"
        for character, command in {
            **{"<": "<", ">": ">", "−": "-", "·": r"\cdot", "×": r"\times", "±": r"\pm", "²": "^2"},
            **{"≻": r"\succ", "≺": r"\prec", "≃": r"\simeq", "≈": r"\approx", "≤": r"\leq", "≥": r"\geq"},
            **{"α": r"\alpha", "β": r"\beta", "κ": r"\kappa", "ρ": r"\rho", "σ": r"\sigma", "τ": r"\tau"},
        }.items()
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_FOREIGN = r"\evalsitechar"
_FOREIGN_DEFINITION = (
    "% pdfLaTeX has no font for some characters, and prints their code. XeLaTeX and LuaLaTeX print them.\n"
    rf"\providecommand{{{_FOREIGN}}}[2]{{\ifdefined\Umathcode#2\else{{\scriptsize[U+#1]}}\allowbreak\fi}}"
    "\n"
)


def escape(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"(?<=[^{-])-(?=-)|^-(?=-)", "{-}", escaped) if "--" in text else escaped


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii():
        return character
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return rf"\protect{_FOREIGN}{{{ord(character):04X}}}{{{character}}}"


def _standing_alone(source: str) -> str:
    return _FOREIGN_DEFINITION + source if _FOREIGN in source else source


def paragraph(text: str) -> str:
    return _standing_alone(f"{escape(text)}\n")


def table_source(table: Table, caption: str, label: str) -> str:
    """One `table` float for each page of rows; longtable would not work in a two-column paper."""
    rows = table.shown()
    widths = [max(map(_printed_length, cells)) for cells in zip(table.titles, *rows, strict=True)]
    wrapped = _wrapped_widths(table, widths)
    alignment = "".join(
        f"p{{{wrapped[place] / _CHARACTERS_PER_LINE:.2f}\\textwidth}}"
        if place in wrapped
        else "rl"[column.style.is_text]
        for place, column in enumerate(table.columns)
    )
    size = r"\small" if sum(widths) + 2 * len(widths) <= 90 else r"\footnotesize\setlength{\tabcolsep}{4pt}"
    tallest = max([1, *(widths[place] // width + 1 for place, width in wrapped.items())])
    per_page = max(1, min(_ROWS_PER_PAGE, _LINES_PER_PAGE // tallest))
    floats = []
    for start in range(0, len(rows), per_page):
        text = f"{caption} (continued)." if start else f"{caption}. {table.note}"
        lines = [
            r"\begin{table}[htbp]",
            rf"\centering{size}",
            rf"\caption{{{escape(text)}}}" + ("" if start else rf"\label{{tab:{label}}}"),
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            _row(table.titles),
            r"\midrule",
            *map(_row, rows[start : start + per_page]),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        floats.append("\n".join(lines) + "\n")
    return "% Needs \\usepackage{booktabs}.\n" + _standing_alone("\\clearpage\n".join(floats))


def _printed_length(text: str) -> int:
    return len(text) + (0 if text.isascii() else 6 * escape(text).count(_FOREIGN))


def _wrapped_widths(table: Table, widths: list[int]) -> dict[int, int]:
    """Share what the other columns leave of the line among the columns of long text, in characters."""
    long = [
        place for place, column in enumerate(table.columns) if column.style.is_text and widths[place] > 24
    ]
    spare = _CHARACTERS_PER_LINE - sum(3 + width * (place not in long) for place, width in enumerate(widths))
    if sum(widths[place] for place in long) <= spare:
        return {}
    return dict.fromkeys(long, max(12, spare // max(1, len(long))))


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"


def figure_source(file: str, caption: str) -> str:
    return "\n".join(
        [
            r"\begin{figure}[htbp]\centering",
            rf"\fitted{{{file}}}",
            rf"\caption{{{escape(caption)}}}",
            r"\end{figure}",
        ]
    )


def document(title: str, body: Sequence[str]) -> str:
    """A whole document, to proofread the tables and figures before they go into a paper."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        _FOREIGN_DEFINITION.rstrip(),
        "% A figure keeps its own size unless the page is too small for it.",
        r"\newcommand{\fitted}[1]{\sbox0{\includegraphics{#1}}%",
        r"  \ifdim\wd0>\textwidth\sbox0{\resizebox{\textwidth}{!}{\usebox0}}\fi",
        r"  \ifdim\ht0>.85\textheight\resizebox{!}{.85\textheight}{\usebox0}\else\usebox0\fi}",
        r"\setlength{\belowcaptionskip}{6pt}",
        r"\begin{document}\sloppy",
        rf"\section*{{{escape(title)}}}",
        *body,
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
