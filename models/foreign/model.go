// Package foreign reads the models that LightGBM and XGBoost save, and writes
// phost's own for LightGBM. docs/model-files.md says what is reproduced and what
// is refused.
//
// Package leaves does the predicting. It trusts its input and reads neither
// library's current files, so each file is parsed and checked here, and handed
// over as the LightGBM text of an earlier version.
package foreign

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/dmitryikh/leaves"

	"github.com/phost-project/phost/models"
)

// MaxBytes is the size of the largest file that Parse reads.
const MaxBytes = 128 << 20

// ErrFormat is Parse's error for bytes that resemble no model file.
var ErrFormat = errors.New("not a model file")

// A Column is one of a model's inputs.
type Column struct {
	Name string `json:"name"`
	// Categorical says that the column's values are codes, counted from 0.
	Categorical bool `json:"categorical,omitempty"`
	// Labels holds the name of each code, if the file has them.
	Labels []string `json:"labels,omitempty"`
}

// Info describes a Model.
type Info struct {
	// Library is "LightGBM" or "XGBoost", and Objective is in its own words.
	Library, Objective string
	Columns            []Column
	// Unnamed says that the library made up the columns' names.
	Unnamed bool
	// Trees and Splits count what is used, and Steps the most splits that one row can meet.
	Trees, Splits, Steps int
	// Notes are sentences for the user, on what the file left open.
	Notes []string
}

// A Model predicts what the library that saved it would. It is immutable, and so
// safe for concurrent use.
type Model struct {
	info  Info
	trees *leaves.Ensemble
	// prepare rewrites a row so that leaves sees in it what the library would.
	prepare func(row []float64)
	// finish turns the sum of the trees into a prediction.
	finish func(sum float64) float64
}

// Parse reads LightGBM's text, or XGBoost's JSON or UBJSON. Its time and memory
// are in proportion to len(file), whatever the file claims.
func Parse(file []byte) (*Model, error) {
	if len(file) > MaxBytes {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", MaxBytes>>20)
	}
	text := bytes.TrimLeft(bytes.TrimPrefix(file, []byte("\xef\xbb\xbf")), " \t\r\n")
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(text, []byte(p)) })
	}
	switch {
	case starts("tree\n", "tree\r\n"):
		return parseLightGBM(string(text))
	case starts("{L", "{l", "{I", "{U", "{i", "{#"):
		document, err := jsonOfUBJSON(text)
		if err != nil {
			return nil, damaged("XGBoost", err)
		}
		return parseXGBoost(document)
	case starts("{"):
		return parseXGBoost(quoteNonFinite(text))
	case starts("\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "ccopy_reg\n", "\x78\x5e", "\x78\x9c"):
		return nil, errors.New("this is a Python pickle or joblib file, which only Python can run; write the model with save_model")
	case starts("booster[") || starts("[") && bytes.Contains(text[:min(len(text), 100)], []byte(`"nodeid"`)):
		return nil, errors.New("this is XGBoost's dump_model, which lacks the base score; write the model with save_model")
	case starts("binf") || bytes.Contains(file[:min(len(file), 256)], []byte("\x06\x00\x00\x00\x00\x00\x00\x00gbtree")):
		return nil, errors.New("this is XGBoost's old binary format; load it in XGBoost 2, and save it as .ubj or .json")
	case starts("CBM1"):
		return nil, errors.New("this is a CatBoost model; only LightGBM's and XGBoost's can be brought")
	}
	return nil, ErrFormat
}

// damaged leaves a limitError as it is.
func damaged(library string, cause error) error {
	if limit, ok := errors.AsType[limitError](cause); ok {
		return limit
	}
	return fmt.Errorf("the %s model is damaged: %w", library, cause)
}

// load hands checked trees to leaves.
func (m *Model) load(f *forest) (*Model, error) {
	m.info.Trees, m.info.Splits, m.info.Steps = len(f.trees), f.splits, f.steps
	var err error
	text := lightGBMText(fmt.Sprintf("version=v3\nmax_feature_idx=%d\n", f.columns-1), f.trees)
	if m.trees, err = leaves.LGEnsembleFromReader(bufio.NewReader(bytes.NewReader(text)), false); err != nil {
		return nil, damaged(m.info.Library, err)
	}
	return m, nil
}

// Info describes the model. The caller must not change its slices.
func (m *Model) Info() Info { return m.info }

// Predict writes a prediction for each row of x to the start of dst. NaN is a
// missing value. It panics if dst is too short, or if x is neither empty nor as
// wide as the model.
func (m *Model) Predict(dst []float64, x models.Matrix) {
	width := len(m.info.Columns)
	if len(x.Values) > 0 && x.Columns != width {
		panic(fmt.Sprintf("foreign: %d columns for a model of %d", x.Columns, width))
	}
	row := make([]float64, width)
	for i := range x.Rows() {
		copy(row, x.Values[i*width:])
		m.prepare(row)
		if err := m.trees.Predict(row, 0, dst[i:]); err != nil {
			panic(err)
		}
		dst[i] = m.finish(dst[i])
	}
}
