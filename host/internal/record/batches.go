package record

import (
	"database/sql"
	"iter"
	"math"

	"github.com/phost-project/phost/abi"
)

// A Batch is an outcome of the place hook.
type Batch struct {
	Subject        string
	LatencySeconds float64 // NaN if unknown
	Detail         []byte  // JSON
	// Plan is that of its decision, or nil if the file has none.
	Plan   *abi.Plan
	PlanID string
}

// Batches yields them in order.
func (r *Reader) Batches() iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		if err := r.eachBatch(func(b Batch) bool { return yield(b, nil) }); err != nil {
			yield(Batch{}, r.Damaged(err))
		}
	}
}

func (r *Reader) eachBatch(yield func(Batch) bool) error {
	rows, err := r.db.Query(`SELECT o.subject, o.latency_s, o.detail, ifnull(a.shape_id, '') FROM outcomes o
		LEFT JOIN answers a ON a.subject = o.subject AND a.sequence = o.sequence AND a.hook = 'place' AND NOT a.shadow
		WHERE o.hook = 'place' ORDER BY o.id`)
	if err != nil {
		return err
	}
	defer rows.Close()
	shapes := map[string]*abi.Shape{}
	for rows.Next() {
		b := Batch{LatencySeconds: math.NaN()}
		var latency sql.NullFloat64
		if err := rows.Scan(&b.Subject, &latency, &b.Detail, &b.PlanID); err != nil {
			return err
		}
		if latency.Valid {
			b.LatencySeconds = latency.Float64
		}
		if b.PlanID != "" {
			shape, err := r.shape(b.PlanID, shapes)
			if err != nil {
				return err
			}
			b.Plan = shape.Place
		}
		if !yield(b) {
			return nil
		}
	}
	return rows.Err()
}

// Facts decodes the table run into a struct, with a field for each name that is wanted.
// A value that is not JSON is a string.
func (r *Reader) Facts(into any) error {
	return r.decode(into, `SELECT json_group_object(name, iif(value LIKE '{%', json(value), value)) FROM run`)
}
