package outfile

import (
	"os"
	"testing"
)

func TestSameSeesThroughSpellingsAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, err := range []error{os.WriteFile("old", nil, 0o600), os.Symlink("old", "link"), os.Symlink(".", "here")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for pair, want := range map[[2]string]bool{
		{"new", "./new"}: true, {"new", "here/new"}: true, {"old", "link"}: true, {"absent/new", "absent/new"}: true,
		{"new", "other"}: false, {"new", "absent/new"}: false, {"", ""}: false,
	} {
		if got := Same(pair[0], pair[1]); got != want {
			t.Errorf("Same(%q, %q) is %v", pair[0], pair[1], got)
		}
	}
}
