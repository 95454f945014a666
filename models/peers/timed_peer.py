"""The peers' side of the benchmarks that time phost's learners beside them.

It writes a table to train on and a fresh one, as a line of JSON. Then it answers each line
that it reads, "fit" or "predict", with the seconds that took, and a prediction's RMSE.
"""

import argparse
import json
import sys
import time
from typing import Any

import lightgbm
from sklearn import datasets, ensemble, metrics

ROWS = 20_000
COLUMNS = 6


def learner(name: str) -> Any:
    """Returns an estimator that uses one thread, and phost's default settings."""
    if name == "extra-trees":
        return ensemble.ExtraTreesRegressor(n_estimators=50, max_depth=30, random_state=0, n_jobs=1)
    return lightgbm.LGBMRegressor(
        n_estimators=100,
        max_depth=3,
        num_leaves=8,
        min_child_samples=20,
        learning_rate=0.1,
        n_jobs=1,
        force_col_wise=True,  # or it would spend time finding out which way is faster
        verbose=-1,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learner", choices=["lightgbm", "extra-trees"])
    model = learner(parser.parse_args().learner)
    tables = [datasets.make_friedman1(ROWS, COLUMNS, noise=1, random_state=seed) for seed in (1, 2)]
    as_go = [
        {"X": {"Values": x.ravel().tolist(), "Columns": COLUMNS}, "Y": y.tolist()}
        for x, y in tables
    ]
    print(json.dumps(as_go), flush=True)

    (x, y), (fresh_x, fresh_y) = tables
    for line in sys.stdin:
        fits = line.strip() == "fit"
        start = time.perf_counter()
        result = model.fit(x, y) if fits else model.predict(fresh_x)
        seconds = time.perf_counter() - start
        error = None if fits else metrics.root_mean_squared_error(fresh_y, result)
        print(json.dumps({"Seconds": seconds, "RMSE": error}), flush=True)


if __name__ == "__main__":
    main()
