package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/phost-project/phost/models"
)

// LightGBMText returns a model as LightGBM 4 would save it. There must be a Column
// for each of the view's. Labels become pandas categories, and blanks in names
// become underscores, as they do in LightGBM.
func LightGBMText(v models.View, columns []Column) ([]byte, error) {
	if v.Combination == models.WeightedMedian {
		return nil, errors.New("AdaBoost predicts the weighted median of its trees, and LightGBM can only add or average them; train another kind")
	}
	if len(columns) != len(v.Categorical) {
		return nil, fmt.Errorf("%d columns are named, and the model has %d", len(columns), len(v.Categorical))
	}
	header, err := headerOf(columns)
	if err != nil {
		return nil, err
	}
	if v.Combination == models.Mean {
		header += "average_output\n"
	}
	trees := []tree{{leaves: []float64{0}}}
	if len(v.Trees) > 0 {
		trees = make([]tree, len(v.Trees))
	}
	for i, t := range v.Trees {
		trees[i] = treeOf(t.Nodes, v.Categorical)
	}
	for i := range trees[0].leaves {
		trees[0].leaves[i] += v.Base
	}
	lists := [][]any{}
	for _, c := range columns {
		if c.Labels != nil {
			lists = append(lists, pandasValues(c.Labels))
		}
	}
	labels, err := json.Marshal(lists)
	return fmt.Appendf(lightGBMText(header, trees), "\n%s%s\n", pandasKey, labels), err
}

func headerOf(columns []Column) (string, error) {
	var names, ranges []string
	for _, c := range columns {
		name := strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || unicode.IsControl(r) {
				return '_'
			}
			return r
		}, c.Name)
		if name == "" || slices.Contains(names, name) {
			return "", fmt.Errorf("LightGBM would call column %.40q %.40q, which is empty or taken; rename it", c.Name, name)
		}
		// The range of a number is not kept. A category's shows whose labels are whose.
		values := "none"
		if c.Categorical {
			values = fmt.Sprintf("-1:%d", max(0, len(c.Labels)-1))
		}
		names, ranges = append(names, name), append(ranges, values)
	}
	return fmt.Sprintf("version=v4\nlabel_index=0\nmax_feature_idx=%d\nobjective=regression\nfeature_names=%s\nfeature_infos=%s\n",
		len(columns)-1, strings.Join(names, " "), strings.Join(ranges, " ")), nil
}

func treeOf(nodes []models.Node, categorical []bool) (t tree) {
	index, splits := make([]int32, len(nodes)), int32(0)
	for i, n := range nodes {
		if n.Leaf {
			index[i], t.leaves = ^int32(len(t.leaves)), append(t.leaves, n.Value)
		} else {
			index[i], splits = splits, splits+1
		}
	}
	for _, n := range nodes {
		if n.Leaf {
			continue
		}
		s := split{threshold: n.Threshold, column: int32(n.Column), left: index[n.Left], right: index[n.Right], decision: nanMissing}
		if categorical[n.Column] {
			s.decision, s.set = s.decision|byCategory, setOf(n.Categories)
		} else if n.MissingLeft {
			s.decision |= defaultLeft
		}
		t.splits = append(t.splits, s)
	}
	return t
}

// pandasValues gives labels the type that pandas reads them as, since "8" is not 8 there.
func pandasValues(labels []string) []any {
	asNumber := func(s string) (key, value any) {
		if x, err := parseFloat(s); err == nil && json.Valid([]byte(s)) {
			return x, json.Number(s)
		}
		return nil, nil
	}
	asBool := func(s string) (key, value any) {
		if b, err := strconv.ParseBool(s); err == nil && len(s) > 1 {
			return b, b
		}
		return nil, nil
	}
	values := make([]any, len(labels))
	for _, read := range []func(string) (key, value any){asNumber, asBool} {
		distinct := map[any]bool{}
		for i, label := range labels {
			var key any
			if key, values[i] = read(label); key == nil {
				break
			}
			distinct[key] = true
		}
		if len(distinct) == len(labels) {
			return values
		}
	}
	for i, label := range labels {
		values[i] = label
	}
	return values
}
