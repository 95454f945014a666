"""Fetches Storm's jars into a folder: python -m topn.jars VERSION FOLDER."""

import shutil
import sys
from pathlib import Path

from harness import maven
from harness.children import Children
from harness.errors import run_main
from harness.scratch import scratch


def main() -> None:
    version, folder = sys.argv[1], Path(sys.argv[2])
    with scratch("storm") as logs, Children(logs) as children:
        jars = maven.fetch(children, [f"org.apache.storm:storm-server:{version}"])
    # The folder gets its name only when it is whole.
    part = folder.with_name(folder.name + ".part")
    shutil.rmtree(part, ignore_errors=True)
    part.mkdir(parents=True)
    for jar in jars:
        shutil.copy(jar, part)
    part.rename(folder)


if __name__ == "__main__":
    run_main(main)
