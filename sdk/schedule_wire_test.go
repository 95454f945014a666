package sdk

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/phost-project/phost/abi"
)

// encodedCluster has names, and indices of tasks, of every length of varint up to some.
func encodedCluster(random *rand.Rand) []byte {
	c, m := &abi.Cluster{Nodes: []*abi.Node{{Name: "node", Cpu: 1}}}, &abi.ScheduleRequest{UsedCpu: []float64{1}, MaxMoves: 3}
	for i := range random.IntN(6) {
		c.Tasks = append(c.Tasks, &abi.Task{Name: strings.Repeat("t", random.IntN(1<<random.IntN(9))), Operator: strings.Repeat("o", i%3)})
		m.Nodes = append(m.Nodes, int32(i%2-1))
	}
	bits := 1 + random.IntN(32)
	index := func() uint32 { return random.Uint32() >> (32 - bits) >> random.IntN(bits) }
	for range random.IntN(8) {
		m.TrafficFrom, m.TrafficTo, m.TuplesPerSecond = append(m.TrafficFrom, index()), append(m.TrafficTo, index()), append(m.TuplesPerSecond, random.Float64())
	}
	encoded, _ := (&abi.Request{Sequence: 1, Shape: &abi.Shape{Schedule: c}, Schedule: m}).MarshalVT()
	return encoded
}

func wantSameAsGenerated(t *testing.T, encoded []byte) {
	t.Helper()
	if err := unmarshalSchedule(new(abi.Request), encoded); err != nil {
		t.Fatalf("%x: %v", encoded, err)
	}
	wantSameOrRefused(t, encoded)
}

// Generated code lets a column's last number run on into the next field, which is refused here.
func wantSameOrRefused(t *testing.T, encoded []byte) {
	t.Helper()
	var got, want abi.Request
	err, wantErr := unmarshalSchedule(&got, encoded), want.UnmarshalVT(encoded)
	a, _ := got.MarshalVT()
	b, _ := want.MarshalVT()
	if err == nil && (wantErr != nil || !bytes.Equal(a, b)) {
		t.Fatalf("%x\ngives %x, %v\n want %x, %v", encoded, a, err, b, wantErr)
	}
}

func TestScheduleRequestsDecodeAsInGeneratedCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		encoded := encodedCluster(random)
		wantSameAsGenerated(t, encoded)
		wantSameAsGenerated(t, append(encodedCluster(random), encoded...)) // two messages merge
		wantSameOrRefused(t, encoded[:random.IntN(len(encoded))])
		encoded[random.IntN(len(encoded))] ^= 1 << random.IntN(8)
		wantSameOrRefused(t, encoded)
	}
}

func TestALargeScheduleRequestDecodesInFewAllocations(t *testing.T) {
	const tasks = 20_000
	c, m := new(abi.Cluster), new(abi.ScheduleRequest)
	for i := range uint32(tasks) {
		c.Tasks = append(c.Tasks, &abi.Task{Name: fmt.Sprint("task", i), Operator: "count"})
		m.TrafficFrom, m.TrafficTo, m.TuplesPerSecond = append(m.TrafficFrom, i), append(m.TrafficTo, tasks-1-i), append(m.TuplesPerSecond, 1)
	}
	encoded, _ := (&abi.Request{Shape: &abi.Shape{Schedule: c}, Schedule: m}).MarshalVT()
	wantSameAsGenerated(t, encoded)
	if n := testing.AllocsPerRun(1, func() { _ = unmarshalSchedule(new(abi.Request), encoded) }); n > tasks/100 {
		t.Errorf("%v allocations for %d tasks", n, tasks)
	}
	columns, _ := m.MarshalVT()
	if read := readTraffic(new(abi.ScheduleRequest), columns); read != len(columns) {
		t.Errorf("left %d bytes of traffic to the generated code", len(columns)-read)
	}
}

func FuzzScheduleRequest(f *testing.F) {
	f.Add(encodedCluster(rand.New(rand.NewPCG(2, 2))))
	f.Fuzz(wantSameOrRefused)
}
