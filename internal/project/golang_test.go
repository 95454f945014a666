package project

import (
	"bytes"
	"testing"
)

// A project's copy of phost has only the SDK.
func TestACopyOfAShippedPolicyHoldsAllThatItImports(t *testing.T) {
	for _, name := range shippedNames() {
		d := &draft{Name: "mine", files: map[string][]byte{}}
		if err := d.copyShipped(goLanguage, Options{From: name}); err != nil {
			t.Fatal(err)
		}
		for file, source := range d.files {
			if bytes.Contains(source, []byte(`"github.com/phost-project/phost/policies`)) {
				t.Errorf("%s: %s imports a package that was not copied", name, file)
			}
		}
	}
}
