// Package foreign reads the models that LightGBM and XGBoost save, and writes
// phost's own for LightGBM. docs/reference/files.md says which files are refused.
//
// Each file is parsed and checked here. Its trees become phost's own where those
// can say the same. Package leaves predicts with the rest: it trusts its input and
// reads neither library's current files, so it gets LightGBM text of an earlier version.
//
// # LightGBM
//
// The boosters are gbdt, dart and rf, and the objectives are regression, two classes and ranking.
// NaN is missing, and so is zero under zero_as_missing. After early stopping, all the trees in the
// file are used. Predictions agree with the library's to 10⁻¹². Numeric pandas categories are
// refused if the file leaves their column unclear.
//
// # XGBoost
//
// The boosters are gbtree, dart and forests, and the objectives are LightGBM's and survival. Only
// NaN is missing. After early stopping, the trees up to the best iteration are used, unless a plain
// Booster saved the file. Predictions agree with the library's to 5 × 10⁻⁶. Category names that are
// not ASCII are refused from versions before 3.4.
//
// # Limits
//
// A file may have 128 MiB, 4,096 columns, 100,000 trees and 4,000,000 splits.
package foreign
