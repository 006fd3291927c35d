"""The self-contained page of a check."""

from markovscope import phrases
from markovscope.answers import VERDICTS
from markovscope.diagnosis.result import CheckResult
from markovscope.report.check import figures
from markovscope.report.matrix.page import matrix_section
from markovscope.report.page import render
from markovscope.report.style import embed

_MOST_LINKS = 15


def check_page(result: CheckResult) -> str:
    """The answer, then the evidence for it."""
    explained = [variable for variable in result.variables if variable.sources]
    explained = explained[: figures.MOST_CULPRITS]
    links = sorted((link for link in result.links if link.lag >= 2), key=lambda x: -abs(x.strength))
    return render(
        "check.html",
        result=result,
        answer=result.answer(),
        phrases=phrases,
        verdicts=VERDICTS,
        variables_shown=figures.MOST_VARIABLES,
        variables_picture=result.variables and embed(figures.gain_by_variable(result)),
        image_pictures=[
            embed(figures.gain_in_image(name, image))
            for name, image in result.images.items()
            if image.regions
        ],
        window_picture=result.gain_by_window and embed(figures.gain_by_window(result)),
        sources_picture=explained and embed(figures.sources_by_lag(explained)),
        links=links[:_MOST_LINKS],
        link_count=len(links),
        matrix=result.matrix and matrix_section(result.matrix),
    )
