"""An example's working folder."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """Gives a temporary folder. After a failure, the logs at its top are kept."""
    folder = Path(tempfile.mkdtemp(prefix=f"phost-{name}-"))
    try:
        yield folder
    except Exception:
        kept = Path(tempfile.mkdtemp(prefix=f"phost-{name}-logs-"))
        for log in folder.glob("*.log"):
            shutil.move(log, kept)
        print(f"the logs are in {kept}", file=sys.stderr)
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)
