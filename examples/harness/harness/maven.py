"""Jars, fetched by name with the user's own Maven and its settings."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from harness.children import Children
from harness.errors import ExampleError

CACHE = Path(__file__).parent.parent / ".jars"
COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def fetch(children: Children, names: Sequence[str], *, dependencies: bool = True) -> list[Path]:
    """Returns the jars named GROUP:ARTIFACT:VERSION, and by default what they need to run."""
    pom = _pom(names, dependencies)
    folder = CACHE / hashlib.sha256(pom.encode()).hexdigest()[:16]
    if not folder.exists():
        CACHE.mkdir(exist_ok=True)
        # The folder gets its name only when it is whole.
        with tempfile.TemporaryDirectory(dir=CACHE) as name:
            project = Path(name)
            (project / "pom.xml").write_text(pom)
            flags = ["--batch-mode", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
            children.run("maven", ["mvn", "-f", project / "pom.xml", *flags, COPY])
            if not folder.exists():
                (project / "jars").rename(folder)
    return sorted(folder.glob("*.jar"))


def _pom(names: Sequence[str], dependencies: bool) -> str:
    everything = "<exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>"
    exclusions = "" if dependencies else f"<exclusions>{everything}</exclusions>"
    entries = []
    for name in names:
        parts = escape(name).split(":")
        if len(parts) != 3 or not all(parts):
            raise ExampleError(f"{name!r} is not GROUP:ARTIFACT:VERSION")
        entries.append(f"<dependency>{_coordinates(*parts)}{exclusions}</dependency>")
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{_coordinates('phost', 'fetch', '0')}"
        f"<packaging>pom</packaging><dependencies>{''.join(entries)}</dependencies></project>"
    )


def _coordinates(group: str, artifact: str, version: str) -> str:
    return (
        f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    )
