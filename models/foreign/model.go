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

// blockValues is how much of its input Predict copies and prepares at a time.
const blockValues = 1 << 13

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
	// Library is "LightGBM" or "XGBoost".
	Library string
	Columns []Column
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
	info Info
	// prepare rewrites a row so that the trees see in it what the library's would.
	prepare func(row []float64)
	// sum adds up the trees for prepared rows, which it may change.
	sum func(dst []float64, x models.Matrix)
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

// load makes m predict with checked trees.
func (m *Model) load(f *forest) (*Model, error) {
	m.info.Trees, m.info.Splits, m.info.Steps = len(f.trees), f.splits, f.steps
	if n := newNative(f); n != nil {
		m.sum = n.sum
		return m, nil
	}
	var err error
	if m.sum, err = sumByLeaves(f); err != nil {
		return nil, damaged(m.info.Library, err)
	}
	return m, nil
}

func sumByLeaves(f *forest) (func(dst []float64, x models.Matrix), error) {
	text := lightGBMText(fmt.Sprintf("version=v3\nmax_feature_idx=%d\n", f.columns-1), f.trees)
	trees, err := leaves.LGEnsembleFromReader(bufio.NewReader(bytes.NewReader(text)), false)
	return func(dst []float64, x models.Matrix) {
		if err := trees.PredictDense(x.Values, x.Rows(), x.Columns, dst, 0, 1); err != nil {
			panic(err)
		}
	}, err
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
	rows, step := x.Rows(), max(1, blockValues/width)
	buffer := make([]float64, min(rows, step)*width)
	for from := 0; from < rows; from += step {
		block := buffer[:copy(buffer, x.Values[from*width:rows*width])]
		for at := 0; at < len(block); at += width {
			m.prepare(block[at : at+width])
		}
		m.sum(dst[from:], models.Matrix{Values: block, Columns: width})
	}
	for i := range rows {
		dst[i] = m.finish(dst[i])
	}
}
