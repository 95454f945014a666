package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/phost-project/phost/models"
)

func ExampleTrain() {
	const cpu, gpu = 0, 1
	samples := models.Dataset{
		X: models.Matrix{Columns: 2, Values: []float64{
			1000, cpu,
			1000, gpu,
			90000, cpu,
			90000, gpu,
		}},
		Y:           []float64{1, 5, 90, 12}, // milliseconds
		Categorical: []bool{false, true},
	}
	model, err := models.Train(context.Background(), samples, models.Options{MinLeafRows: 1})
	if err != nil {
		log.Fatal(err)
	}

	ms := make([]float64, 2)
	model.Predict(ms, models.Matrix{Columns: 2, Values: []float64{80000, cpu, 80000, gpu}})
	fmt.Printf("CPU %.0f ms, GPU %.0f ms\n", ms[0], ms[1])
	// Output: CPU 90 ms, GPU 12 ms
}
