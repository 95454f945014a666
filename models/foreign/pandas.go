package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const pandasKey = "pandas_categorical:"

// A candidate is what a LightGBM file says of a column that may have been a
// pandas category.
type candidate struct {
	declared bool    // as a category
	codes    float64 // the fewest labels that would explain its values; +Inf if none would
}

func (info *Info) readLightGBMColumns(head *block, trailer string, n int) error {
	asIs := func(s string) (string, error) { return s, nil }
	names, ranges := list(head, "feature_names", n, asIs), list(head, "feature_infos", n, asIs)
	if head.err != nil {
		return damaged(lightGBM, head.err)
	}
	candidates := make([]candidate, n)
	for i := range candidates {
		candidates[i] = candidateOf(ranges[i])
	}
	// A category that training could not use shows only among the parameters.
	for field := range strings.SplitSeq(strings.TrimSuffix(lineAfter(trailer, "[categorical_feature: "), "]"), ",") {
		if i, err := strconv.Atoi(field); err == nil && 0 <= i && i < n && ranges[i] == "none" {
			candidates[i].declared = true
		}
	}
	info.Unnamed = true
	for i, name := range names {
		info.Columns = append(info.Columns, Column{Name: name, Categorical: candidates[i].declared})
		info.Unnamed = info.Unnamed && name == fmt.Sprint("Column_", i)
	}
	line := lineAfter(trailer, pandasKey)
	if line == "" {
		return nil
	}
	var lists upTo[labelList]
	if err := json.Unmarshal(quoteNonFinite([]byte(line)), &lists); err != nil {
		return damaged(lightGBM, fmt.Errorf("pandas_categorical: %w", err))
	}
	return info.label(lists, candidates)
}

func lineAfter(text, start string) string {
	_, rest, _ := strings.Cut(text, "\n"+start)
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

// candidateOf reads an entry of feature_infos: "[least:greatest]" for numbers,
// "-1:2:0:1" for categories, and "none" for a column that training could not use.
func candidateOf(values string) (c candidate) {
	if values == "none" {
		return c
	}
	c.declared = !strings.HasPrefix(values, "[")
	for field := range strings.SplitSeq(strings.Trim(values, "[]"), ":") {
		x, err := parseFloat(field)
		if err != nil || x != math.Trunc(x) || x < 0 && !c.declared {
			x = math.Inf(1)
		}
		c.codes = max(c.codes, x+1)
	}
	return c
}

// label gives lists of labels to their columns. The file has the lists in order, but
// does not say whose they are: an ordered pandas category is trained on as a number,
// and a column of integers may be declared a category.
func (info *Info) label(lists []labelList, candidates []candidate) error {
	for i, owners := range ownersOf(lists, candidates) {
		switch labels := lists[i]; {
		case len(owners) == 1:
			info.Columns[owners[0]].Categorical, info.Columns[owners[0]].Labels = true, labels
		case len(labels) == 0:
		case slices.ContainsFunc(labels, func(s string) bool { _, err := parseFloat(s); return err == nil }):
			// These would pass for codes, and give wrong predictions without a word.
			return fmt.Errorf("the file does not say which column has the pandas categories that start with %.40q; "+
				"train with every category, and nothing else, as an unordered pandas category", labels[0])
		default:
			info.Notes = append(info.Notes, fmt.Sprintf("the file does not say which column has the pandas categories that start with %.40q, "+
				"so give that column as codes, counted from 0", labels[0]))
		}
	}
	return nil
}

// ownersOf returns up to two columns that each list can have, when all are
// matched in order. As many declared categories are matched as can be.
func ownersOf(lists []labelList, candidates []candidate) [][]int {
	declared := 0
	for _, c := range candidates {
		if c.declared {
			declared++
		}
	}
	fits := func(list, column int) bool {
		c := candidates[column]
		return c.codes <= float64(len(lists[list])) && (c.declared || declared < len(lists))
	}
	skips := func(column int) bool { return !candidates[column].declared || declared > len(lists) }

	// rest[c][l] says that the lists from l on can be matched to the columns from c on.
	rest := make([][]bool, len(candidates)+1)
	for c := range slices.Backward(rest) {
		rest[c] = make([]bool, len(lists)+1)
		if c == len(candidates) {
			rest[c][len(lists)] = true
			continue
		}
		for l := range rest[c] {
			rest[c][l] = skips(c) && rest[c+1][l] || l < len(lists) && fits(l, c) && rest[c+1][l+1]
		}
	}
	owners, reached := make([][]int, len(lists)), make([]bool, len(lists)+1)
	reached[0] = true
	for c := range candidates {
		for l := len(lists); l >= 0; l-- {
			if reached[l] && l < len(lists) && fits(l, c) && rest[c+1][l+1] {
				reached[l+1], owners[l] = true, append(owners[l][:min(1, len(owners[l]))], c)
			}
			reached[l] = reached[l] && skips(c)
		}
	}
	return owners
}

// A labelList holds strings, and other values as Python prints them.
type labelList []string

func (l *labelList) UnmarshalJSON(text []byte) error {
	return eachElement(text, maxLabels, "labels in a column", func(value json.RawMessage) (err error) {
		label := string(value)
		switch value[0] {
		case '"':
			err = json.Unmarshal(value, &label)
		case 't', 'f':
			label = strings.ToUpper(label[:1]) + label[1:]
		case '[', '{', 'n':
			err = errors.New("a label is neither text nor a number")
		}
		*l = append(*l, label)
		return err
	})
}
