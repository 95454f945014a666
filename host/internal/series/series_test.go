package series

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/phost-project/phost/internal/badinput"
)

func readText(text string, columns map[string]string) (*Series, error) {
	return Read("-", Options{Map: columns, Stdin: strings.NewReader(text)})
}

func TestRowsBecomeSteps(t *testing.T) {
	for _, c := range []struct{ name, text, values, note string }{
		{"one column", "3\n1\n2\n", "[3 1 2]", ""},
		{"full-width digits first", "t,cpu\n1,３\n2,1\n", "[3 1]", ""},
		{"a marked gap", "cpu\n3\nNA\n2\n", "[3 NaN 2]", ""},
		{"a gap at the end", "t,cpu\n1,3\n2,\n", "[3 NaN]", "the last value is 1 before it"},
		{"absent rows", "timestamp,cpu\n0,1\n300,2\n1200,3\n1500,4\n", "[1 2 NaN NaN 3 4]", ""},
		{"jitter", "ts,cpu\n0,1\n61,2\n119,3\n182,4\n", "[1 2 3 4]", ""},
		{"months", "month,sales\n2024-01-01,1\n2024-02-01,2\n2024-03-01,3\n2024-05-01,5\n", "[1 2 3 NaN 5]", ""},
		{"newest first", "when,cpu\n31.01.2024,3\n30.01.2024,2\n29.01.2024,1\n", "[1 2 3]", "sorted"},
		{"Unix times and no header", "1700000060,2\n1700000000,1\n", "[1 2]", "sorted"},
		{"date and time apart", "Date,Time,cpu\n2024-02-01,00:00,3\n2024-01-31,23:59,2\n2024-01-31,23:58,1\n", "[1 2 3]", "sorted"},
		{"times across midnight", "time,cpu\n23:58:00,1\n23:59:00,2\n00:01:00,4\n", "[1 2 NaN 4]", ""},
		{"overlapping exports", "t,cpu\n1,1\n2,2\n2,2\n3,3\n", "[1 2 3]", "leaves out 1"},
		{"an early row", "t,cpu\n0,1\n60,2\n61,3\n120,4\n", "[1 2 3 4]", "under half a step"},
		{"a data frame's index", ",host,cpu\n0,a,5\n1,a,4\n", "[5 4]", ""},
		{"a duration is no time", "cpu_time,value\n9,1\n3,2\n", "[1 2]", ""},
		{"bytes are no Unix time", "memory,value\n2000000000,1\n1000000000,2\n", "[1 2]", ""},
		{"a torn line", "t,cpu\n1,1\n2,2\n3", "[1 2]", "cut short"},
	} {
		table, err := readText(c.text, nil)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		notes := strings.Join(table.Notes, "; ")
		if got := fmt.Sprint(table.Values); got != c.values || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %s, with the notes %q; want %s and %q", c.name, got, notes, c.values, c.note)
		}
	}
}

func TestMapChoosesBothColumns(t *testing.T) {
	table, err := readText("id,a,b\n2,5,6\n1,7,8\n", map[string]string{"time": "id", "value": "3"})
	if err != nil || table.Column != "b" || fmt.Sprint(table.Values) != "[8 6]" {
		t.Errorf("got %+v, %v; want 8 and 6 from b", table, err)
	}
}

func TestTablesThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"t,cpu\n":                                  "has no rows",
		"t,cpu\n1,\n2,NA\n":                        "cpu has no value in any row",
		"cpu\n1\n2\nhigh\n":                        `:4: cpu is "high"`,
		"t,cpu\n1,about 1\n2,2\n3,3\n":             `:2: cpu is "about 1"`,
		"cpu\n1\n1e200\n":                          "within ±1e+100",
		"t,cpu\n1,1\n,2\n":                         ":3: t is empty",
		"ts,cpu\n-,1\n2,2\n":                       "--ignore-times",
		"day,cpu\n01/02/2024,1\n02/02/2024,2\n":    "could mean",
		"t,host,cpu\n1,a,1\n1,b,2\n2,a,1\n2,b,2\n": "2 of 4 rows repeat a time",
		"t,cpu\n1,1\n2,2\n3,3\n1e12,4\n":           "over the limit",
		"t,cpu\n1,1\n2,2\n3,3\n9999,\n":            "no value in the last 9996 steps",
	} {
		if _, err := readText(text, nil); !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want bad input with %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("date,time,cpu\n2024-02-01,00:00,3\n2024-01-31,23:59,NA\n")
	f.Add("t;value\n1e308;1,5\n-1e308;2\n")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := readText(text, nil)
		if err != nil && !errors.Is(err, badinput.Err) {
			t.Fatalf("%v is not marked as bad input", err)
		}
		if err == nil && lastKnown(table.Values) < 0 {
			t.Fatal("there is nothing to forecast from")
		}
	})
}
