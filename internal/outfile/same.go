package outfile

import (
	"os"
	"path/filepath"
)

// Same reports whether two outputs, which need not exist yet, would be one file. An empty
// name is no output.
func Same(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	folderA, errA := os.Stat(filepath.Dir(a))
	folderB, errB := os.Stat(filepath.Dir(b))
	inOneFolder := errA == nil && errB == nil && os.SameFile(folderA, folderB)
	return a == b || CheckApart(a, b) != nil || inOneFolder && filepath.Base(a) == filepath.Base(b)
}
