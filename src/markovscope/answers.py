"""The form of every verb's answer, in a terminal and in a notebook."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from markovscope.phrases import count, listed
from markovscope.results import Result

Fact = tuple[str, str]

VERDICTS = {"markov": "Markov", "not_markov": "Not Markov", "inconclusive": "Inconclusive"}
_COLOURS = {
    **dict.fromkeys(("markov", "no_gain"), "#009e73"),
    **dict.fromkeys(("not_markov", "pays"), "#d55e00"),
    **dict.fromkeys(("inconclusive", "unclear"), "#8a8a8a"),
}
_WIDTH = 88
_LABEL_WIDTH = 11


@dataclass(frozen=True)
class Answer:
    """A result in words.

    Attributes:
        verdict: Sets the colour.
        title: The verdict in a word or two.
        reason, advice: Why, and what to do next.
        tables: Groups of (label, text). An empty label continues the one above.
        verbatim: Blocks that keep their lines and spaces, such as code.
    """

    verdict: str
    title: str
    reason: str
    advice: str
    tables: Sequence[Sequence[Fact]]
    warnings: Sequence[str]
    verbatim: Sequence[str] = ()

    def as_text(self) -> str:
        """Paragraphs that fit a terminal."""
        blocks = [
            [_fill(f"{self.title}. {self.reason} {self.advice}")],
            *([textwrap.indent(block, "  ")] for block in self.verbatim),
            *([_line(*fact) for fact in table] for table in self.tables),
            [_fill(warning, "Warning: ", "  ") for warning in self.warnings],
        ]
        return "\n\n".join("\n".join(block) for block in blocks if any(block))

    def as_html(self) -> str:
        """The same for a notebook, in colours that suit light and dark themes."""
        facts = [fact for table in self.tables for fact in table]
        facts += [("Warning", warning) for warning in self.warnings]
        cell = 'style="text-align: left; vertical-align: top"'
        rows = (f"<tr><th {cell}>{a}</th><td {cell}>{escape(b)}</td></tr>" for a, b in facts)
        blocks = "".join(f"<pre>{escape(block)}</pre>" for block in self.verbatim if block)
        return (
            f'<div style="border-left: 6px solid {_COLOURS[self.verdict]}; padding-left: 1em">'
            f"<p><strong>{self.title}.</strong> {escape(self.reason)}</p>"
            f"<p>{escape(self.advice)}</p>{blocks}<table>{''.join(rows)}</table></div>"
        )


class VerbResult(Result):
    """The result of a verb, which prints as its `answer`. Declare subclasses with repr=False."""

    def answer(self) -> Answer:
        """The result in words."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.answer().as_text()

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return self.answer().as_html()


def data_read(
    steps: int, episodes: int, source: str, roles: Mapping[str, Sequence[str]]
) -> Iterator[Fact]:
    """How much of a source was read, and the variables of its state, action and reward."""
    yield "Read", f"{count(steps, 'step')} in {count(episodes, 'episode')} from {source}"
    for role in ("state", "action", "reward"):
        yield role.capitalize(), listed(roles.get(role, ())) or "none"


def described(label: str, descriptions: Mapping[str, str], most: int = 6) -> Iterator[Fact]:
    """A line for each of the first few names and its description, and one that names the rest."""
    names = list(descriptions)
    for index, name in enumerate(names[:most]):
        yield "" if index else label, f"{name} {descriptions[name]}"
    if others := names[most:]:
        yield "", f"also {listed(others)}"


def _line(label: str, text: str) -> str:
    return _fill(text, f"  {label:<{_LABEL_WIDTH}}", " " * (_LABEL_WIDTH + 2))


def _fill(text: str, first: str = "", later: str = "") -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )
