"""Checks that LightGBM loads what `phost model export` writes, and agrees with phost.

exported_models.py PHOST FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd

from foreign_models import table, target

CATEGORIES = ["host kind", "cores", "level", "busy"]


def write(path: Path, rows: int, seed: int) -> None:
    x = table(rows, seed)
    y = target(x)
    x["host kind"] = x["host kind"].cat.rename_categories({"NA": "hôte"})
    x["busy"] = y > y.mean()
    if seed > 1:
        # What training never saw: a label, and gaps in columns that had none.
        x["host kind"] = x["host kind"].cat.rename_categories({"kind 0": "new"})
        for i, name in enumerate(["rate", "cores", "level"]):
            x.loc[i::20, name] = np.nan
    x.assign(y=y).to_csv(path, index=False)


def main(program: str, folder: Path) -> None:
    def phost(*args: object) -> bytes:
        return subprocess.check_output([program, "model", *map(str, args)])

    train, test, model, text = (folder / n for n in ["train.csv", "test.csv", "model", "model.txt"])
    write(train, 1500, 1)
    write(test, 1000, 2)
    rows = pd.read_csv(test, float_precision="round_trip").drop(columns="y")
    rows = rows.astype(dict.fromkeys(CATEGORIES, "category"))
    for flags in [
        "--kind gbt",
        "--kind gbt --depth 12 --min-leaf-rows 2",
        "--kind gbt --min-leaf-rows 5000",
        "--kind extra-trees",
        "--kind random-forest",
        "--kind bagging",
        "--kind bagging --min-leaf-rows 5000",
    ]:
        phost("train", train, "--target=y", "--categorical=cores", "-o", model, *flags.split())
        phost("export", model, "-o", text)
        ours = json.loads(phost("predict", model, test, "--json"))["predictions"]
        theirs = np.asarray(lgb.Booster(model_file=text).predict(rows, num_threads=1))
        np.testing.assert_allclose(theirs, ours, rtol=1e-12, err_msg=flags)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
