"""scikit-learn's side of the checks of phost's learners and metrics.

sklearn_peer.py predict   reads a Request as JSON, and writes predictions by learner and split
sklearn_peer.py metrics   writes some targets and predictions, with their scores
"""

import argparse
import json
import sys
from typing import Any, TypedDict

import numpy as np
from sklearn import ensemble, metrics
from sklearn.tree import DecisionTreeRegressor


class Options(TypedDict):
    """Go's models.Options, with every default spelled out."""

    Kind: str
    Trees: int
    Depth: int
    MinLeafRows: int
    LearningRate: float
    Loss: str


class Split(TypedDict):
    Train: list[int]
    Test: list[int]


class Request(TypedDict):
    Values: list[float]
    Columns: int
    Targets: list[float]
    Splits: list[Split]  # each one's index is its seed
    Learners: list[Options]


def learner(o: Options, columns: int, seed: int) -> Any:
    """Returns the estimator that is most like phost's."""
    tree = {"max_depth": o["Depth"], "min_samples_leaf": o["MinLeafRows"]}
    whole = {"n_estimators": o["Trees"], "random_state": seed}
    match o["Kind"]:
        case "gbt":
            return ensemble.GradientBoostingRegressor(
                loss=o["Loss"] + "_error", learning_rate=o["LearningRate"], **tree, **whole
            )
        case "extra-trees":
            return ensemble.ExtraTreesRegressor(**tree, **whole)
        case "random-forest":
            return ensemble.RandomForestRegressor(max_features=(columns + 2) // 3, **tree, **whole)
        case "bagging":
            return ensemble.BaggingRegressor(DecisionTreeRegressor(**tree), **whole)
        case "adaboost":
            return ensemble.AdaBoostRegressor(
                DecisionTreeRegressor(**tree), learning_rate=o["LearningRate"], **whole
            )
    raise ValueError(f"no peer for the kind {o['Kind']!r}")


def predict(request: Request) -> list[list[list[float]]]:
    x = np.array(request["Values"]).reshape(-1, request["Columns"])
    y = np.array(request["Targets"])
    return [
        [
            learner(options, request["Columns"], seed)
            .fit(x[split["Train"]], y[split["Train"]])
            .predict(x[split["Test"]])
            .tolist()
            for seed, split in enumerate(request["Splits"])
        ]
        for options in request["Learners"]
    ]


def scored(rows: int) -> dict[str, object]:
    """Returns biased predictions of targets of both signs, and Go's models.Metrics for them."""
    y = np.round(100 * np.sin(np.arange(1, rows + 1)) + 30, 1)
    p = np.round(y + 9 * np.cos(np.arange(rows) ** 2) + 4, 1)
    scores = {
        "ExplainedVariance": metrics.explained_variance_score(y, p),
        "R2": metrics.r2_score(y, p),
        "MAE": metrics.mean_absolute_error(y, p),
        "MSE": metrics.mean_squared_error(y, p),
        "RMSE": metrics.root_mean_squared_error(y, p),
        "MedianError": metrics.median_absolute_error(y, p),
        "Accuracy": 100 * (1 - metrics.mean_absolute_percentage_error(y, p)),
    }
    rounded = {name: round(float(score), 10) for name, score in scores.items()}
    return {"Targets": y.tolist(), "Predictions": p.tolist(), "Metrics": rounded}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["predict", "metrics"])
    if parser.parse_args().task == "predict":
        print(json.dumps(predict(json.load(sys.stdin))))
    else:
        print(json.dumps([scored(rows) for rows in (2, 7, 20)]))


if __name__ == "__main__":
    main()
