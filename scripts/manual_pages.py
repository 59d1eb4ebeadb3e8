#!/usr/bin/env python3
"""Gathers the pages of the manual's site, writes its API reference, and fails if a public name is undocumented.

Usage: manual_pages.py DOXYGEN_XML_FOLDER PAGES_FOLDER
"""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import griffe

PYTHON_MODULES = ["warpnest", "warpnest.linalg", "warpnest.spectral", "warpnest.torch"]
LINK = re.compile(r"(?<=\]\()(?![a-z]+:|/)[^)#\s]+")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def gather(source: Path, pages: Path) -> str:
    """Adds a file to the site with all that it links to, and returns what its page adds to its name.

    Files keep their places in the repository, so relative links stay right. MkDocs reports those that lead nowhere.
    """
    is_image = source.suffix in (".png", ".svg", ".css")
    ending = "/index.md" if source.is_dir() else "" if is_image or source.suffix == ".md" else ".md"
    page = pages / f"{source}{ending}"
    if source.is_dir() and (source / "README.md").exists():
        return "/README.md" + gather(source / "README.md", pages)
    if page.exists() or not source.exists() or source.parts[:1] == ("..",):
        return ending
    write(page, "")  # Pages link to each other in cycles.

    def follow(link: re.Match[str]) -> str:
        return link[0].rstrip("/") + gather(Path(os.path.normpath(source.parent / link[0])), pages)

    if is_image:
        shutil.copy(source, page)
    elif source.is_dir():
        write(page, f"# {source}\n\n" + "".join(f"- `{file.name}`\n" for file in sorted(source.iterdir())))
    elif source.suffix == ".md":
        # In a table, a Git host needs the bars in code escaped, and MkDocs would show the backslashes.
        text = re.sub(r"`[^`\n]*`", lambda code: code[0].replace("\\|", "|"), source.read_text("utf-8"))
        parts = re.split(r"(```.*?```)", text, flags=re.DOTALL)
        write(page, "".join(part if part.startswith("```") else LINK.sub(follow, part) for part in parts))
    else:
        language = {".cu": "cuda", ".cuh": "cuda"}.get(source.suffix, source.suffix[1:])
        write(page, f"# {source}\n\n````{language}\n{source.read_text('utf-8')}````\n")
    return ending


@dataclass
class Declaration:
    """A public name that Doxygen found. `line` and `last` count from 0, and `last` ends its body if it has one."""

    name: str
    kind: str
    is_member: bool
    line: int
    last: int


def declarations(xml: Path) -> Iterator[tuple[Path, Declaration]]:
    """The classes, functions, enumerations, aliases and constants. A plain struct's fields are shown with it."""
    for file in sorted(xml.glob("*.xml")):
        for scope in ElementTree.parse(file).iterfind("compounddef"):
            in_class = scope.get("kind") in ("class", "struct")
            prefix = "" if scope.get("kind") == "file" else f"{scope.findtext('compoundname')}::"
            if re.search(r"\b(detail|kernels|core)::", prefix) or scope.get("prot", "public") != "public":
                continue
            for node in [scope] * in_class + scope.findall("sectiondef/memberdef[@prot='public']"):
                kind, place = node.attrib["kind"], node.findall("location")[0]
                is_member = in_class and node is not scope
                if kind in ("define", "friend") or (is_member and scope.get("kind") == "struct"):
                    continue
                name = node.findtext("compoundname") or f"{prefix}{node.findtext('name')}"
                line, last = int(place.attrib["line"]) - 1, int(place.get("bodyend", 0)) - 1
                if name.endswith("::erased") or ("->" in node.findtext("argsstring", "") and not node.findtext("type")):
                    continue  # The library's own accessor, or a deduction guide.
                yield (
                    Path(place.attrib["file"]),
                    Declaration(name.removeprefix("warpnest::"), kind, is_member, line, last),
                )


def read(lines: list[str], found: Declaration) -> tuple[str, str, int]:
    """A declaration's comment, its code as the header has it, and the line on which they start."""
    first = found.line
    while not re.search(r"^\s*(//|#|$)|(;|[{}]|public:)\s*(//.*)?$", lines[first - 1]):
        first -= 1
    top = first
    while lines[top - 1].lstrip().startswith(("//", "#pragma")):
        top -= 1
    comment = "\n".join(line.strip()[4:] for line in lines[top:first] if line.lstrip().startswith("///"))
    if found.kind in ("struct", "enum"):
        code = "\n".join(lines[first : max(found.last, found.line) + 1])
    else:
        rest, depth = "\n".join(lines[first:]), 0
        ends = r";" if found.kind in ("variable", "typedef") else r"[();{]|\s: (?!public)"
        for mark in re.finditer(ends, rest):  # Stop before the body, or the initialisers of a constructor.
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if depth == 0 and mark[0] != ")":
                break
        code = rest[: mark.start()].rstrip() + ";"
        comment = comment or "".join(re.findall(r"\A;\s*///< (.*)", rest[mark.start() :]))
    return comment, textwrap.dedent(code), top


def as_markdown(comment: str) -> str:
    """Comments mark code with backticks, and mean every other sign as it stands."""
    return re.sub(r"(`[^`]*`)|([*\[])|<", lambda m: m[1] or (f"\\{m[2]}" if m[2] else "&lt;"), comment)


@dataclass
class Entry:
    """The declarations that share one comment."""

    top: int
    comment: str
    members: list[Declaration]
    code: str

    def covers(self, later: Declaration, is_adjacent: bool) -> bool:
        """Whether the comment also speaks for a declaration that has none. CONTRIBUTING.md has the rule."""
        is_another_form = later.name.replace("wn_plan_", "wn_") == self.members[-1].name
        return is_another_form or (is_adjacent and bool(re.search(r"(^|\.\s)These\b", self.comment)))

    def title(self) -> str:
        if self.members[0].name.startswith("@"):  # An enumeration of C, which has no name.
            return ", ".join(re.findall(r"WN_\w+", self.code))
        names = (each.name.split("::")[-1] if each.is_member else each.name for each in self.members)
        return ", ".join(dict.fromkeys(name for name in names if not name.startswith("wn_plan_")))


def entries(lines: list[str], found: list[Declaration]) -> list[Entry]:
    result: list[Entry] = []
    for each in sorted({each.line: each for each in found}.values(), key=lambda each: each.line):
        if lines[each.line].startswith("}"):  # The typedef that names a struct of C.
            continue
        comment, code, top = read(lines, each)
        if result and not comment and result[-1].covers(each, is_adjacent=bool(lines[top - 1])):
            result[-1].members.append(each)
            result[-1].code += f"\n{code}"
        else:
            result.append(Entry(top, comment, [each], code))
    return result


def note_above(lines: list[str], top: int) -> str:
    """A `//` comment that stands alone introduces what follows. A first line that is no sentence names a section."""
    block = "\n".join(lines[:top]).split("\n\n")[-1] if not lines[top - 1] else ""
    if not re.fullmatch(r"(//( .*)?\n)+", block):
        return ""
    note = as_markdown(re.sub(r"(?m)^// ?", "", block))
    return f"## {note}" if re.match(r"[^.\n]+\n(\n|\Z)", note) else f"---\n\n{note}"


def header_page(header: Path, found: list[Declaration], undocumented: list[str]) -> str:
    lines = header.read_text("utf-8").splitlines()
    is_c = header.suffix == ".h"
    summary = "\n".join(line[4:] for line in lines[: lines.index("")] if line.startswith("///"))
    page = [f"# {header.name}", f"`#include <warpnest/{header.name}>`", as_markdown(summary)]
    previous = ""
    for entry in entries(lines, found):
        first = entry.members[0]
        constructs_or_assigns = first.is_member and re.search(r"\b(\w+)::(\1|operator=)$", first.name)
        if not entry.comment and not constructs_or_assigns:
            undocumented.append(f"{header}:{first.line + 1}: {entry.title()}")
        page.append(note_above(lines, entry.top))
        if (heading := f"{'###' if first.is_member or is_c else '##'} {entry.title()}") != previous:
            page.append(previous := heading)
        page += [f"```{'c' if is_c else 'cpp'}\n{entry.code}\n```", as_markdown(entry.comment)]
    return "\n\n".join(filter(None, page)) + "\n"


class FenceExamples(griffe.Extension):  # type: ignore[misc]
    """mkdocs.yml loads this, since Markdown would take a docstring's `>>>` for a quotation."""

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^>>>.*(\n.+)*", r"```pycon\n\g<0>\n```", obj.docstring.value)


def without_docstring(scope: griffe.Object | griffe.Alias) -> Iterator[str]:
    if not scope.docstring:
        yield scope.path
    for name, member in scope.members.items():
        if not member.is_public or name.startswith("_"):
            continue
        is_field = scope.is_class and member.is_attribute and "property" not in member.labels
        if not is_field:
            yield from without_docstring(member)


def main() -> None:
    xml, pages = map(Path, sys.argv[1:])
    for source in [*Path().glob("*.md"), *Path("docs").glob("*.md"), Path("docs/site.css")]:
        gather(source, pages)

    undocumented: list[str] = []
    headers: dict[Path, list[Declaration]] = {}
    for header, declaration in declarations(xml):
        headers.setdefault(header, []).append(declaration)
    for header, found in sorted(headers.items()):
        name = "c" if header.suffix == ".h" else f"cpp/{header.stem}"
        write(pages / f"reference/{name}.md", header_page(header, found, undocumented))

    package = griffe.load("warpnest", search_paths=["bindings/python"], allow_inspection=False)
    undocumented += without_docstring(package)
    for module in PYTHON_MODULES:
        write(pages / f"reference/python/{module.replace('.', '_')}.md", f"# {module}\n\n::: {module}\n")

    if undocumented:
        sys.exit("\n".join(f"{name} is public, but has no documentation" for name in undocumented))


if __name__ == "__main__":
    main()
