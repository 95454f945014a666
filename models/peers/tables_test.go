//go:build toolchains

package peers_test

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/phost-project/phost/models"
)

// A table is a public CSV file, and the fields to learn from.
type table struct {
	name, path string
	features   []int
	target     int
	every      int  // one row in so many is used, to keep the check short
	sections   bool // there is no header; a line of one field names the rows below, as their last field
}

var tables = []table{
	// Power from the memory clock, core clock, time and workload.
	{"titan-x", "dvfs/gpuptx-titanx/realbenchmarks/aggregated_dataset_gtxtitanx.csv", []int{0, 1, 2, 5}, 3, 1, true},
	// Power from the data set, network, batch size, optimizer and power limit.
	{"zeus", "dvfs/zeus-power-limit/summary_power_v100.csv", []int{0, 1, 2, 3, 4}, 6, 1, false},
	// CPU from memory, network and disk.
	{"alibaba", "utilisation/datacenter-means/machine_usage_days_1_to_8_grouped_300_seconds.csv", []int{1, 2, 3, 4}, 0, 2, false},
}

// read numbers names in order of first use, since scikit-learn's trees take no categories.
func (tb table) read(t *testing.T, root string) models.Dataset {
	d, codes := models.Dataset{X: models.Matrix{Columns: len(tb.features)}}, map[string]float64{}
	for i, record := range tb.records(t, root) {
		if i%tb.every != 0 {
			continue
		}
		for _, field := range tb.features {
			v, err := strconv.ParseFloat(record[field], 64)
			if err != nil {
				if _, known := codes[record[field]]; !known {
					codes[record[field]] = float64(len(codes))
				}
				v = codes[record[field]]
			}
			d.X.Values = append(d.X.Values, v)
		}
		y, err := strconv.ParseFloat(record[tb.target], 64)
		if err != nil {
			t.Fatal(err)
		}
		d.Y = append(d.Y, y)
	}
	t.Logf("%d rows", len(d.Y))
	return d
}

func (tb table) records(t *testing.T, root string) (rows [][]string) {
	data, err := os.ReadFile(filepath.Join(root, tb.path))
	if err != nil {
		t.Fatal(err)
	}
	r := csv.NewReader(bytes.NewReader(data))
	r.FieldsPerRecord = -1
	records, err := r.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if !tb.sections {
		return records[1:]
	}
	section := ""
	for _, record := range records {
		if len(record) == 1 {
			section = record[0]
		} else {
			rows = append(rows, append(record, section))
		}
	}
	return rows
}
