"""An mkdocs hook that adds the repository's other Markdown files to the site, such as each package's README.

Links are written for GitHub, relative to the file that holds them. This turns them into links within the site.
"""

from __future__ import annotations

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
FOLDER = "repository/"  # where the site has them
PATTERNS = ("*.md", "weights/*.md", *(f"{top}/**/README.md" for top in ("plantcept", "datasets", "plugins", "bridges")))
_LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:)([^)#]+)(#[^)]*)?\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in (path for pattern in PATTERNS for path in ROOT.glob(pattern)):
        name = _in_site(path.relative_to(ROOT).as_posix())
        files.append(File.generated(config, name, abs_src_path=str(path), inclusion=InclusionLevel.NOT_IN_NAV))
    return files


def on_page_markdown(markdown: str, page: Page, files: Files, **_: object) -> str:
    source_folder = posixpath.dirname(_in_repository(page.file.src_uri))

    def relink(link: re.Match[str]) -> str:
        text, path, anchor = link.groups("")
        target = posixpath.normpath(posixpath.join(source_folder, path))
        if _in_site(target) not in files.src_uris and (ROOT / target).exists():
            return text  # source code, which the site does not hold
        return f"[{text}]({posixpath.relpath(_in_site(target), posixpath.dirname(page.file.src_uri) or '.')}{anchor})"

    return _LINK.sub(relink, markdown)


def _in_site(path: str) -> str:
    return path.removeprefix("docs/") if path.startswith("docs/") else FOLDER + path


def _in_repository(uri: str) -> str:
    return uri.removeprefix(FOLDER) if uri.startswith(FOLDER) else f"docs/{uri}"
