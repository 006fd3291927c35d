"""Sphinx's settings, and the parts of the reference that come from the code."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from typing import Any
from unittest.mock import patch

from docutils.nodes import SkipNode, math_block
from latex2mathml.converter import convert

from markovscope import __version__
from markovscope.cli.main import COMMANDS, main
from markovscope.study.config.schema import config_schema

project, release = "markovscope", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

default_role = "code"
add_module_names = False
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_inherit_docstrings = False
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_param = False  # or parameters that share a description would each repeat it

html_theme = "furo"
html_title = f"{project} {release}"
html_math_renderer = "mathml"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = False
copybutton_exclude = ".gp, .go"

# Gymnasium's own methods, and those that only serve printing.
UNLISTED = "action, observation, reset, step, answer, findings, to_dict"


def setup(app: Any) -> None:
    app.connect("source-read", lambda app, page, text: text.append(filled_in(text.pop())))
    app.add_html_math_renderer("mathml", (_write_mathml, None), (_write_mathml, None))


def _write_mathml(writer: Any, node: Any) -> None:
    """A browser shows MathML without a script or a network."""
    is_block = isinstance(node, math_block)
    mathml = convert(node.astext(), display="block" if is_block else "inline")
    # A font's prime is small and raised already, and as a superscript it is a speck.
    mathml = re.sub(r"<msup>(<mi>\w</mi><mi>&#x02032;</mi>)</msup>", r"\1", mathml)
    writer.body.append(f"<p>{mathml}</p>" if is_block else mathml)
    raise SkipNode


def filled_in(page: str) -> str:
    """A page with its `<!-- generated: PART -->` written, and each listed name documented."""
    parts = {"commands": commands, "config": config_keys}
    page = re.sub(r"<!-- generated: (\w+) -->", lambda m: "\n".join(parts[m[1]]()), page)
    return re.sub(r"(?m)^- `(markovscope[\w.]*)\.(\w+)`$", _autodoc, page)


def _autodoc(listed: re.Match[str]) -> str:
    module, name = listed.groups()
    kind = "class" if name[0].isupper() else "module" if name == "wrappers" else "function"
    unlisted = "" if kind == "function" else f"\n   :exclude-members: {UNLISTED}"
    return f"```{{eval-rst}}\n.. auto{kind}:: {module}.{name}{unlisted}\n```"


def commands() -> Iterator[str]:
    """What `--help` prints for each command, and for each of its tasks."""
    for command in COMMANDS:
        text = _help(command)
        yield f"## {command}\n\n```text\n{text}```\n"
        for task in re.findall(r"^ {4}([a-z-]+)(?:  |$)", text, re.MULTILINE):
            yield f"### {command} {task}\n\n```text\n{_help(command, task)}```\n"


def _help(*words: str) -> str:
    plain = patch.dict(os.environ, COLUMNS="84", NO_COLOR="1")
    with plain, redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        main([*words, "--help"])
    return printed.getvalue()


def config_keys() -> Iterator[str]:
    """A table for each section of the schema, in the order in which a config reaches them."""
    schema = config_schema()
    sections, paths = [("", schema)], {}
    for path, section in sections:
        yield f"## {path or 'Top level'}\n\n{section.get('description', '')}\n"
        yield "| Key | Default | Meaning |\n|---|---|---|"
        for key, entry in section["properties"].items():
            meaning, default = entry.get("description", ""), _default(entry)
            inner = re.search(r"#/\$defs/(\w+)", json.dumps(entry))
            if inner and "properties" in (definition := schema["$defs"][inner[1]]):
                if inner[1] not in paths:
                    named = ".NAME" if "Properties" in json.dumps(entry) else ""
                    paths[inner[1]] = f"{path}.{key}{named}".lstrip(".")
                    sections.append((paths[inner[1]], definition))
                anchor = paths[inner[1]].replace(".", "").lower()
                meaning, default = f"{meaning} See [{paths[inner[1]]}](#{anchor}).", ""
            if choices := entry.get("enum") or entry.get("items", {}).get("enum"):
                meaning += f" Choices: {', '.join(f'`{choice}`' for choice in choices)}."
            yield f"| `{key}` | {default} | {' '.join(meaning.split())} |"
        yield ""


def _default(entry: dict[str, Any]) -> str:
    default = entry.get("default")
    if default in (None, [], {}) or "By default" in entry.get("description", ""):
        return ""
    return f"`{json.dumps(default)}`".replace('"', "")
