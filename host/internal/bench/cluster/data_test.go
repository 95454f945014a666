package cluster

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// Phoebe profiled one Flink job at eight scale-outs. Only the cost of a tuple is fitted here.
func TestTheDefaultClusterScalesAsPhoebesFlinkJobDid(t *testing.T) {
	root := os.Getenv("PHOST_DATA")
	if root == "" {
		t.Skip("PHOST_DATA is not set")
	}
	file, err := os.Open(filepath.Join(root, "flink", "phoebe-profile", "profiles2.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	const scaleOut, throughput, backPressured = 3, 5, 6
	compared := 0
	for _, row := range rows[1:] {
		if row[backPressured] != "1" {
			continue
		}
		measured, err := strconv.ParseFloat(row[throughput], 64)
		if err != nil {
			t.Fatal(err)
		}
		s := start(t, fmt.Sprintf(`stage = [{name = "job", cost = "53us", parallelism = %s}]`, row[scaleOut]), "", constant(1e6))
		s.run(300)
		got, _ := s.run(3600)
		t.Logf("%s workers: %.3f of what was measured", row[scaleOut], got/measured)
		near(t, "the capacity of "+row[scaleOut]+" workers", got, measured, 0.1)
		compared++
	}
	if compared != 8 {
		t.Errorf("compared %d scale-outs, want 8", compared)
	}
}
