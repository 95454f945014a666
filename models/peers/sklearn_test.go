//go:build toolchains

// Package peers_test checks phost's models against other libraries.
package peers_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/phost-project/phost/models"
)

const (
	seeds     = 10
	mostRatio = 1.05
)

// The first two are boosting's defaults, and the others the ExtraTree paper's settings.
var learners = []models.Options{
	{Kind: models.GBT, Trees: 100, Depth: 3, MinLeafRows: 20, LearningRate: 0.1, Loss: models.SquaredLoss},
	{Kind: models.GBT, Trees: 100, Depth: 3, MinLeafRows: 20, LearningRate: 0.1, Loss: models.AbsoluteLoss},
	{Kind: models.GBT, Trees: 50, Depth: 30, MinLeafRows: 1, LearningRate: 0.1, Loss: models.SquaredLoss},
	{Kind: models.ExtraTrees, Trees: 50, Depth: 30, MinLeafRows: 1, Loss: models.SquaredLoss},
	{Kind: models.RandomForest, Trees: 50, Depth: 30, MinLeafRows: 1, Loss: models.SquaredLoss},
	{Kind: models.Bagging, Trees: 50, Depth: 30, MinLeafRows: 1, Loss: models.SquaredLoss},
	{Kind: models.AdaBoost, Trees: 50, Depth: 30, MinLeafRows: 1, LearningRate: 1, Loss: models.SquaredLoss},
}

func TestHeldOutErrorIsWithin5PercentOfScikitLearn(t *testing.T) {
	root := os.Getenv("PHOST_DATA")
	if root == "" {
		t.Skip("PHOST_DATA is not set")
	}
	mustRun(t, "make", "ready")
	for _, table := range tables {
		t.Run(table.name, func(t *testing.T) {
			t.Parallel()
			compare(t, table.read(t, root))
		})
	}
}

func compare(t *testing.T, d models.Dataset) {
	var splits []models.Fold
	for seed := range uint64(seeds) {
		folds, err := models.KFold(len(d.Y), 5, seed)
		if err != nil {
			t.Fatal(err)
		}
		splits = append(splits, folds[0])
	}
	theirs := askScikitLearn(t, d, splits)
	for i, o := range learners {
		var ourError, theirError float64
		for seed, split := range splits {
			o.Seed = uint64(seed)
			e, err := models.Train(t.Context(), d.Select(split.Train), o)
			if err != nil {
				t.Fatal(err)
			}
			test := d.Select(split.Test)
			ours := make([]float64, len(test.Y))
			e.Predict(ours, test.X)
			ourError += heldOutError(t, o.Loss, test.Y, ours) / seeds
			theirError += heldOutError(t, o.Loss, test.Y, theirs[i][seed]) / seeds
		}
		report := t.Logf
		if !(ourError <= mostRatio*theirError) {
			report = t.Errorf
		}
		report("%-13s depth %2d, %-8s loss: %.4f against %.4f, ratio %.3f",
			o.Kind, o.Depth, o.Loss, ourError, theirError, ourError/theirError)
	}
}

// heldOutError is the error that the loss is meant to lower.
func heldOutError(t *testing.T, loss models.Loss, targets, predictions []float64) float64 {
	m, err := models.Score(targets, predictions)
	if err != nil {
		t.Fatal(err)
	}
	if loss == models.AbsoluteLoss {
		return m.MAE
	}
	return m.RMSE
}

// askScikitLearn returns predictions by learner, split and test row.
func askScikitLearn(t *testing.T, d models.Dataset, splits []models.Fold) (predictions [][][]float64) {
	request, err := json.Marshal(map[string]any{
		"Values": d.X.Values, "Columns": d.X.Columns, "Targets": d.Y, "Splits": splits, "Learners": learners,
	})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), ".venv/bin/python", "sklearn_peer.py", "predict")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), t.Output()
	reply, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(reply, &predictions); err != nil {
		t.Fatal(err)
	}
	return predictions
}
