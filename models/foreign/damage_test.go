package foreign

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/phost-project/phost/models"
)

const smallLightGBM = `tree
version=v4
num_class=1
num_tree_per_iteration=1
max_feature_idx=1
objective=regression
feature_names=a b
feature_infos=[0:9.5] -1:0:1
tree_sizes=1

Tree=0
num_leaves=3
num_cat=1
split_feature=0 1
threshold=5 0
decision_type=2 1
left_child=-1 -2
right_child=1 -3
leaf_value=10 20 30
cat_boundaries=0 1
cat_threshold=1

end of trees

pandas_categorical:[["x", "y"]]
`

const smallXGBoost = `{"version":[3,4,1],"learner":{"feature_names":["a","b"],"feature_types":["float","c"],
"objective":{"name":"reg:squarederror"},"learner_model_param":{"base_score":"[5E-1]","num_class":"0","num_feature":"2"},
"gradient_booster":{"name":"gbtree","model":{"cats":{"enc":[{},{"offsets":[0,1,3],"values":[120,-61,-87]}]},
"gbtree_model_param":{"num_trees":"1"},"trees":[{
"left_children":[1,-1,3,-1,-1],"right_children":[2,-1,4,-1,-1],"split_indices":[0,0,1,0,0],
"split_conditions":[5,10,NaN,30,20],"default_left":[1,0,1,0,0],"split_type":[0,0,1,0,0],
"categories":[0],"categories_nodes":[2],"categories_segments":[0],"categories_sizes":[1]}]}}}}`

func edited(t *testing.T, file string, oldNew ...string) []byte {
	t.Helper()
	for pair := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(file, pair[0]) {
			t.Fatalf("the file has no %q", pair[0])
		}
		file = strings.ReplaceAll(file, pair[0], pair[1])
	}
	return []byte(file)
}

func TestSmallFiles(t *testing.T) {
	x := models.Matrix{Columns: 2, Values: []float64{5, 0, 6, 0, 6, 1, 6, math.NaN()}}
	for name, c := range map[string]struct {
		file []byte
		want []float64
	}{
		"LightGBM":             {[]byte(smallLightGBM), []float64{10, 20, 30, 30}},
		"saved on Windows":     {edited(t, "\ufeff"+smallLightGBM, "\n", "\r\n"), []float64{10, 20, 30, 30}},
		"an empty set":         {edited(t, smallLightGBM, "cat_threshold=1", "cat_threshold=0"), []float64{10, 30, 30, 30}},
		"XGBoost":              {[]byte(smallXGBoost), []float64{20.5, 20.5, 30.5, 30.5}},
		"missing goes right":   {edited(t, smallXGBoost, "[1,0,1,0,0]", "[true,false,false,false,false]"), []float64{20.5, 20.5, 30.5, 20.5}},
		"an endless threshold": {edited(t, smallXGBoost, "[5,10", "[Infinity,10"), []float64{10.5, 10.5, 10.5, 10.5}},
	} {
		m, err := Parse(c.file)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := make([]float64, 4)
		if m.Predict(got, x); !slices.Equal(got, c.want) || m.Info().Steps != 2 {
			t.Errorf("%s: got %v in %d steps, want %v in 2", name, got, m.Info().Steps, c.want)
		}
	}
}

// LightGBM writes this very threshold to part the negative numbers from zero.
func TestLightGBMReadsTinyNumbersAsZero(t *testing.T) {
	m, err := Parse(edited(t, smallLightGBM, "threshold=5", "threshold=-1.0000000180025095e-35"))
	if err != nil {
		t.Fatal(err)
	}
	got := make([]float64, 2)
	if m.Predict(got, models.Matrix{Columns: 2, Values: []float64{-lightGBMZero, 0, -2e-35, 0}}); !slices.Equal(got, []float64{20, 10}) {
		t.Errorf("got %v", got)
	}
}

func TestDamageIsRefusedInLittleMemory(t *testing.T) {
	lg := func(oldNew ...string) []byte { return edited(t, smallLightGBM, oldNew...) }
	xg := func(oldNew ...string) []byte { return edited(t, smallXGBoost, oldNew...) }
	for i, c := range []struct {
		file []byte
		want string
	}{
		{nil, "not a model file"},
		{[]byte(`{"a":1}`), "not a model file"},
		{[]byte("\x80\x04\x95"), "pickle"},
		{lg("v4", "v5"), `"v5" is not known`},
		{lg("num_class=1", "num_class=3"), "multi-class"},
		{lg("=regression", "=ordinal"), `objective "ordinal"`},
		{lg("right_child=1", "right_child=0"), "do not form a tree"},
		{lg("right_child=1", "right_child=7"), "do not form a tree"},
		{lg("left_child=-1", "left_child=1"), "do not form a tree"},
		{lg("left_child=-1", "left_child=-9"), "do not form a tree"},
		{lg("split_feature=0", "split_feature=2"), "column 2 of 2"},
		{lg("num_leaves=3", "num_leaves=3000000"), "3 values in place of 3000000"},
		{lg("num_leaves=3", "num_leaves=2000000000"), "over the limit"},
		{lg("max_feature_idx=1", "max_feature_idx=2000000000"), "over the limit"},
		{lg("threshold=5 0", "threshold=5 nan"), "set NaN of 1"},
		{lg("boundaries=0 1", "boundaries=0 2000000000"), "cat_threshold has 1 values"},
		{lg("10 20 30", "10 inf 30"), "a leaf is +Inf"},
		{lg("tree_sizes=1", "tree_sizes=1 1"), "1 of its 2 trees"},
		{lg(`"y"]]`, `"y"`), "pandas_categorical"},
		{xg(`"gbtree"`, `"gblinear"`), "gblinear"},
		{xg(`"num_class":"0"`, `"num_target":"2"`), "multi-output"},
		{xg("[3,4,1]", "[3,2,0]"), "garbles"},
		{xg("[0,1,3]", "[0,1,9]"), "offsets"},
		{xg("[1,-1,3,", "[1,-1,0,"), "do not form a tree"},
		{xg("[2,-1,4,", "[2,-1,5,"), "do not form a tree"},
		{xg("[0,0,1,0,0],\n\"split_c", "[1,0,1,0,0],\n\"split_c"), "both as a number"},
		{xg("[1,0,1,0,0]", "[1]"), "differ in length"},
		{xg(`"categories":[0]`, `"categories":[2000000000]`), "a category is"},
		{xg(`sizes":[1]`, `sizes":[2000000000]`), "out of bounds"},
		{xg(`"num_trees":"1"`, `"num_trees":"2000000000"`), "1 of its 2000000000 trees"},
		{xg(`"num_feature":"2"`, `"num_feature":"2000000000"`), "over the limit"},
		{xg("[{},", "["+strings.Repeat("{},", 300_000)), "over the limit"},
		{xg("reg:squarederror", "reg:gamma", "[5E-1]", "-1"), "base_score"},
		{[]byte("{i\x01a[$Z#L\x00\x00\x00\x00\x00\x00\x00\x01}"), "nothing but"},
		{[]byte("{i\x01a[$l#L\x00\x00\x00\x7f\x00\x00\x00\x00}"), "cut short"},
		{[]byte("{i\x01a" + strings.Repeat("[", 1000)), "nested too deeply"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(c.file)
		runtime.ReadMemStats(&after)
		wantError(t, err, c.want)
		if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
			t.Errorf("case %d took %d bytes", i, used)
		}
	}
}

// A few bytes can name a category whose set takes 2 MiB.
func TestSetsOfCategoriesAreBounded(t *testing.T) {
	_, tree, _ := strings.Cut(strings.TrimSuffix(smallXGBoost, "]}}}}"), `"trees":[`)
	wide := string(edited(t, tree, `"categories":[0]`, `"categories":[16000000]`))
	_, err := Parse(edited(t, smallXGBoost, tree, strings.Repeat(wide+",", 999)+wide, `"num_trees":"1"`, `"num_trees":"1000"`))
	wantError(t, err, "over the limit")
}

func TestCutFilesAreRefused(t *testing.T) {
	for _, name := range []string{"lightgbm-codes.txt", "xgboost-pandas.json", "xgboost-codes.ubj.base64"} {
		file := read(t, "testdata", name)
		file, _, _ = bytes.Cut(file, []byte("end of trees"))
		for n := 0; n < len(file); n += 7 {
			if _, err := Parse(file[:n]); err == nil {
				t.Fatalf("%s loads from its first %d bytes", name, n)
			}
		}
	}
}

func TestPandasCategoriesFindTheirColumns(t *testing.T) {
	for _, c := range []struct{ infos, lists, want string }{
		{"[0:1] -1:0:1", `[["x","y"]]`, "[] [x y] 0"},
		{"[0:1] -1:0:1", `[[1.5,2],[false,true]]`, "[1.5 2] [False True] 0"},
		{"-1:0:7 -1:0:1", `[["x","y"]]`, "[] [x y] 0"},
		{"[0:1] [0:2]", `[["x","y"]]`, "[x y] [] 0"},
		{"[0:1] [0:1]", `[["x","y"]]`, "[] [] 1"},
		{"-1:0:1 -1:0:1", `[[10,20]]`, "refused"},
		{"[0:1] -1:0:1", `null`, "[] [] 0"},
	} {
		got := "refused"
		if m, err := Parse(edited(t, smallLightGBM, "[0:9.5] -1:0:1", c.infos, `[["x", "y"]]`, c.lists)); err == nil {
			got = fmt.Sprint(m.info.Columns[0].Labels, m.info.Columns[1].Labels, len(m.info.Notes))
		}
		if got != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.infos, c.lists, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(smallLightGBM), 1.0)
	f.Add([]byte(smallXGBoost), 6.0)
	for name := range casesIn(f, "testdata") {
		file, _, _ := bytes.Cut(read(f, "testdata", name), []byte("feature_importances"))
		f.Add(file, 0.5)
	}
	f.Fuzz(func(t *testing.T, file []byte, value float64) {
		m, err := Parse(file)
		if err != nil {
			return
		}
		x := models.Matrix{Columns: len(m.Info().Columns)}
		for _, v := range []float64{value, 0, -1, 33, 1e10, math.NaN(), math.Inf(1)} {
			x.Values = append(x.Values, slices.Repeat([]float64{v}, x.Columns)...)
		}
		got := make([]float64, x.Rows())
		if m.Predict(got, x); slices.ContainsFunc(got, math.IsNaN) {
			t.Errorf("predicted %v", got)
		}
	})
}
