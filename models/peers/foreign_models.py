"""Saves LightGBM and XGBoost models, with what those libraries predict.

    foreign_models.py ../foreign/testdata    the small committed fixtures
    foreign_models.py --all FOLDER           larger models, and every objective

rows.csv holds the rows, and cases.json each file's predictions, or else a word that its
refusal must have. Binary files are written in base64.
"""

import argparse
import base64
import json
import pickle
import warnings
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb

NUMBERS = ["rate", "zeros", "gaps", "code"]
PLAIN = [*NUMBERS[:3], "host kind", "cores"]
KINDS = [f"kind {i}" for i in range(38)] + ["NA", 'a "b", c']


def table(rows: int, seed: int) -> pd.DataFrame:
    """Tenths are no float32, so they fall on both sides of XGBoost's thresholds."""
    rng = np.random.default_rng(seed)

    def gappy(values: Any) -> Any:
        return pd.Series(values).mask(rng.random(rows) < 0.15)

    return pd.DataFrame(
        {
            "rate": rng.normal(size=rows).round(1),
            "zeros": rng.integers(-2, 3, rows) / 10,
            "gaps": gappy(rng.normal(size=rows).round(2)),
            "code": gappy(rng.integers(0, 6, rows) * 9.0),
            "host kind": gappy(pd.Categorical(rng.choice(KINDS, rows), KINDS)),
            "cores": pd.Categorical(rng.choice([16, 2, 8], rows), [2, 8, 16]),
            "level": pd.Categorical(
                rng.choice(["low", "high"], rows), ["low", "high"], ordered=True
            ),
        }
    )


def target(x: pd.DataFrame) -> Any:
    kind = x["host kind"].cat.codes
    y = x.rate + 2 * (x.zeros == 0) + x.gaps.fillna(2) + 3 * (x.code.isin([0, 36]) | x.code.isna())
    y = y + 3 * (kind % 3 != 1) + 2 * (x.cores == 8) + 2 * (x.level == "low")
    return (y - y.min() + 1).to_numpy()


class Cases:
    def __init__(self, folder: Path, every: bool) -> None:
        self.folder, self.every = folder, every
        self.rounds, self.depth = (25, 6) if every else (2, 4)
        self.x = table(2000, 1)
        self.y = target(self.x)
        self.rows = table(1000 if every else 60, 2)
        self.rows.loc[:5, "code"] = [-1, -0.5, 9.7, 1e9, 3e10, 7]
        self.rows.loc[6:11, "zeros"] = [1e-36, -1e-36, 1e-35, -1e-35, 2e-35, np.nan]
        self.rows.loc[12:14, "rate"] = [np.nan, 1e30, -1e30]
        self.found: dict[str, Any] = {}

    def keep(self, name: str, content: bytes, **expected: Any) -> None:
        if name.endswith((".ubj", ".pkl")):
            name, content = name + ".base64", base64.encodebytes(content)
        (self.folder / name).write_bytes(content)
        self.found[name] = expected

    def labels(self, objective: str) -> Any:
        if objective.startswith(("binary", "rank", "lambdarank")):
            return self.y > np.quantile(self.y, 0.7)
        if objective.startswith(("cross_entropy", "reg:logistic")):
            return self.y / self.y.max()
        return self.y.astype(int) % 3 if objective.startswith("multi") else self.y

    def lightgbm(
        self, name: str, pick: Any = lambda x: x, refusal: str = "", data: Any = None, **params: Any
    ) -> None:
        params = {
            "verbose": -1,
            "num_threads": 1,
            "max_depth": self.depth,
            "min_data_per_group": 5,
            **params,
        }
        train = lgb.Dataset(pick(self.x), self.labels(params.get("objective", "")), **(data or {}))
        valid = (
            [train.create_valid(pick(self.x), self.y * 0.9)]
            if "early_stopping_round" in params
            else None
        )
        model = lgb.train(params, train, 1 if refusal else self.rounds, valid_sets=valid)
        expected = (
            {"refusal": refusal}
            if refusal
            else {"predictions": np.asarray(model.predict(pick(self.rows))).tolist()}
        )
        self.keep(f"lightgbm-{name}.txt", model.model_to_string().encode(), **expected)

    def matrix(self, x: pd.DataFrame, y: Any, unnamed: bool) -> xgb.DMatrix:
        if unnamed:
            return xgb.DMatrix(
                x[NUMBERS].to_numpy(),
                y,
                feature_types=["q", "q", "q", "c"],
                enable_categorical=True,
            )
        return xgb.DMatrix(x[PLAIN], y, enable_categorical=True)

    def xgboost(
        self, name: str, unnamed: bool = False, refusal: str = "", y: Any = None, **params: Any
    ) -> None:
        params = {"nthread": 1, "max_depth": 1 if refusal else self.depth, "verbosity": 0, **params}
        objective = params.get("objective", "")
        train = self.matrix(self.x, self.labels(objective) if y is None else y, unnamed)
        if objective == "survival:aft":
            train.set_info(label_lower_bound=self.y, label_upper_bound=self.y)
        model = xgb.train(params, train, 1 if refusal else self.rounds)
        self.save(
            name, model, refusal, lambda: model.predict(self.matrix(self.rows, None, unnamed))
        )

    def save(self, name: str, model: Any, refusal: str, predict: Any) -> None:
        expected = (
            {"refusal": refusal} if refusal else {"predictions": [float(str(p)) for p in predict()]}
        )
        stem, _, ending = name.partition(".")
        for form in ["json", "ubj"] if self.every else [ending]:
            path = self.folder / f"xgboost-{stem}.{form}"
            model.save_model(path)
            content = path.read_bytes()
            path.unlink()
            self.keep(path.name, content, **expected)

    def stopped_early(self) -> None:
        x, rows = self.x[NUMBERS], self.rows[NUMBERS]
        model = xgb.XGBRegressor(
            n_estimators=50, max_depth=2, learning_rate=0.9, early_stopping_rounds=2, n_jobs=1
        )
        model.fit(x, self.y, eval_set=[(x, np.full(len(x), self.y.mean()))], verbose=False)
        self.save("best-iteration.json", model, "", lambda: model.predict(rows))
        self.save(
            "last-iteration.json",
            model.get_booster(),
            "",
            lambda: model.get_booster().predict(xgb.DMatrix(rows)),
        )


def few(c: Cases) -> None:
    c.lightgbm("pandas")
    c.lightgbm(
        "codes",
        lambda x: x[NUMBERS].to_numpy(),
        data={"categorical_feature": [3]},
        objective="poisson",
    )
    c.lightgbm(
        "zero-missing", lambda x: x[NUMBERS], zero_as_missing=True, objective="binary", sigmoid=0.7
    )
    c.lightgbm("forest", boosting="rf", bagging_freq=1, bagging_fraction=0.5, objective="gamma")
    c.lightgbm("linear", lambda x: x[NUMBERS], "linear trees", linear_tree=True, max_depth=1)
    c.xgboost("pandas.json")
    c.xgboost("codes.ubj", unnamed=True, objective="binary:logistic")
    c.xgboost("dart.json", booster="dart", rate_drop=0.5, one_drop=1, objective="count:poisson")
    c.stopped_early()


def rest(c: Cases) -> None:
    for objective in [
        "regression_l1",
        "huber",
        "fair",
        "quantile",
        "mape",
        "tweedie",
        "cross_entropy",
        "cross_entropy_lambda",
    ]:
        c.lightgbm(objective, objective=objective)
    for objective in ["lambdarank", "rank_xendcg"]:
        c.lightgbm(objective, objective=objective, data={"group": [20] * 100})
    c.lightgbm("sqrt", reg_sqrt=True)
    c.lightgbm("dart", boosting="dart")
    c.lightgbm("no-missing", use_missing=False)
    c.lightgbm("one-hot", max_cat_to_onehot=100)
    c.lightgbm("one-column", lambda x: x[["rate"]])
    c.lightgbm("one-leaf", min_data_in_leaf=5000)
    c.lightgbm("best-iteration", early_stopping_round=2)
    c.lightgbm(
        "declared", lambda x: x[["code", "host kind"]], data={"categorical_feature": ["host kind"]}
    )
    c.lightgbm("classes", refusal="multi-class", objective="multiclass", num_class=3)

    for objective in [
        "reg:squaredlogerror",
        "reg:logistic",
        "reg:pseudohubererror",
        "reg:absoluteerror",
        "reg:gamma",
        "reg:tweedie",
        "binary:logitraw",
        "binary:hinge",
        "survival:cox",
        "survival:aft",
        "rank:pairwise",
        "rank:ndcg",
        "rank:map",
    ]:
        c.xgboost(objective.replace(":", "-"), objective=objective)
    c.xgboost("quantile", objective="reg:quantileerror", quantile_alpha=0.9)
    if tuple(int(n) for n in xgb.__version__.split(".")[:2]) >= (3, 4):
        c.xgboost("expectile", objective="reg:expectileerror", expectile_alpha=0.9)
    c.xgboost("base-score", objective="binary:logitraw", base_score=0.2)
    c.xgboost("forest", num_parallel_tree=3, subsample=0.6)
    c.xgboost("one-hot", max_cat_to_onehot=100)
    c.xgboost("one-leaf", gamma=1e9)
    c.xgboost(
        "lossguide", grow_policy="lossguide", max_depth=0, max_leaves=90, tree_method="approx"
    )
    c.xgboost("classes", refusal="multi-class", objective="multi:softprob", num_class=3)
    for strategy in ["one_output_per_tree", "multi_output_tree"]:
        two = xgb.DMatrix(c.x[NUMBERS], np.stack([c.y, -c.y], axis=1))
        c.save(strategy, xgb.train({"multi_strategy": strategy}, two, 1), "multi-output", None)
    train = xgb.DMatrix(c.x[NUMBERS], c.y)
    pruned = xgb.train({"tree_method": "exact", "gamma": 30}, train, c.rounds)
    c.save("pruned", pruned, "", lambda: pruned.predict(xgb.DMatrix(c.rows[NUMBERS])))
    c.save("linear", xgb.train({"booster": "gblinear"}, train, 1), "gblinear", None)

    c.keep("xgboost.pkl", pickle.dumps(pruned), refusal="pickle")
    for form in ["text", "json"]:
        pruned.dump_model(c.folder / "dump", dump_format=form)
        c.keep(f"xgboost-dump.{form}", (c.folder / "dump").read_bytes(), refusal="dump_model")
    dump = lgb.Booster(model_file=c.folder / "lightgbm-pandas.txt").dump_model()
    c.keep("lightgbm-dump.json", json.dumps(dump).encode(), refusal="dump_model")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    cases = Cases(args.folder, args.all)
    few(cases)
    if args.all:
        rest(cases)
    cases.rows.to_csv(args.folder / "rows.csv", index=False)
    lines = ",\n".join(
        f"{json.dumps(name)}: {json.dumps(case)}" for name, case in cases.found.items()
    )
    (args.folder / "cases.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
