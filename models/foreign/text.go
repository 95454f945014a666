package foreign

import "fmt"

// lightGBMText writes trees as LightGBM does, under the given lines of header.
func lightGBMText(header string, trees []tree) []byte {
	if len(trees) == 0 {
		trees = []tree{{leaves: []float64{0}}}
	}
	var body []byte
	sizes := make([]int, len(trees))
	for i, t := range trees {
		start := len(body)
		body = t.appendText(fmt.Appendf(body, "Tree=%d\n", i))
		sizes[i] = len(body) - start
	}
	text := fmt.Appendf(nil, "tree\n%snum_class=1\nnum_tree_per_iteration=1\n", header)
	text = appendLine(text, "tree_sizes", sizes, itself)
	return fmt.Appendf(text, "\n%send of trees\n", body)
}

func (t tree) appendText(b []byte) []byte {
	var words []uint32
	bounds, thresholds := []int{0}, make([]float64, len(t.splits))
	for i, s := range t.splits {
		if thresholds[i] = s.threshold; s.decision&byCategory != 0 {
			thresholds[i], words = float64(len(bounds)-1), append(words, s.set...)
			bounds = append(bounds, len(words))
		}
	}
	b = fmt.Appendf(b, "num_leaves=%d\nnum_cat=%d\n", len(t.leaves), len(bounds)-1)
	b = appendLine(b, "split_feature", t.splits, func(s split) int32 { return s.column })
	b = appendLine(b, "threshold", thresholds, itself)
	b = appendLine(b, "decision_type", t.splits, func(s split) uint8 { return s.decision })
	b = appendLine(b, "left_child", t.splits, func(s split) int32 { return s.left })
	b = appendLine(b, "right_child", t.splits, func(s split) int32 { return s.right })
	b = appendLine(b, "leaf_value", t.leaves, itself)
	if len(bounds) > 1 {
		b = appendLine(b, "cat_boundaries", bounds, itself)
		b = appendLine(b, "cat_threshold", words, itself)
	}
	return append(b, "is_linear=0\nshrinkage=1\n\n\n"...)
}

func appendLine[T, V any](b []byte, key string, items []T, value func(T) V) []byte {
	b = append(append(b, key...), '=')
	for i, item := range items {
		if i > 0 {
			b = append(b, ' ')
		}
		b = fmt.Append(b, value(item))
	}
	return append(b, '\n')
}

func itself[T any](x T) T { return x }
