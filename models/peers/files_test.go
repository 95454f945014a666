//go:build toolchains

package peers_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestModelFilesAgreeWithLightGBMAndXGBoost(t *testing.T) {
	dir := t.TempDir()
	phost := filepath.Join(dir, "phost")
	mustRun(t, "make", "ready")
	mustRun(t, "go", "build", "-trimpath", "-o", phost, "../../cmd/phost")

	t.Run("exported", func(t *testing.T) {
		t.Parallel()
		mustRun(t, ".venv/bin/python", "-B", "exported_models.py", phost, t.TempDir())
	})
	t.Run("brought", func(t *testing.T) {
		t.Parallel()
		mustRun(t, ".venv/bin/python", "foreign_models.py", "--all", dir)
		var cases map[string]broughtCase
		text, err := os.ReadFile(filepath.Join(dir, "cases.json"))
		if err != nil || json.Unmarshal(text, &cases) != nil || len(cases) == 0 {
			t.Fatalf("cases.json is empty or unreadable: %v", err)
		}
		for name, c := range cases {
			t.Run(name, func(t *testing.T) { c.check(t, phost, dir, name) })
		}
	})
}

func mustRun(t testing.TB, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
}

type broughtCase struct {
	Predictions []float64
	Refusal     string
}

func (want broughtCase) check(t *testing.T, phost, dir, name string) {
	model, err := os.ReadFile(filepath.Join(dir, name))
	if err == nil && strings.HasSuffix(name, ".base64") {
		model, err = base64.StdEncoding.AppendDecode(nil, model)
	}
	if err != nil {
		t.Fatal(err)
	}
	// Models whose columns have no names were trained on the others.
	cmd := exec.CommandContext(t.Context(), phost, "model", "predict", "-", filepath.Join(dir, "rows.csv"), "--json", "--ignore", "host kind,cores,level")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(model), &stderr
	out, err := cmd.Output()
	if want.Refusal != "" {
		if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), want.Refusal) {
			t.Fatalf("got %v and %q, want a refusal with %q", err, &stderr, want.Refusal)
		}
		return
	}
	var got broughtCase
	if err != nil || json.Unmarshal(out, &got) != nil || len(got.Predictions) != len(want.Predictions) {
		t.Fatalf("%d of %d predictions: %v\n%s", len(got.Predictions), len(want.Predictions), err, &stderr)
	}
	tolerance := 1e-12
	if strings.HasPrefix(name, "xgboost") {
		tolerance = 5e-6 // it adds up its trees in float32
	}
	for i, x := range got.Predictions {
		if math.Abs(x-want.Predictions[i]) > tolerance*max(1, math.Abs(x)) {
			t.Fatalf("row %d gives %v, and %v in the library", i, x, want.Predictions[i])
		}
	}
}
