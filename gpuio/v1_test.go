//go:build linux && cgo

package gpuio_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/phost-project/phost/internal/nvmltest"
)

func TestV1JournalIsUndoneWhole(t *testing.T) {
	onSmallCard(t, func(rig *nvmltest.Rig, card *nvmltest.Card) {
		text, err := os.ReadFile("../internal/contract/v1/" + card.UUID + ".journal")
		boot, unknown := os.ReadFile("/proc/sys/kernel/random/boot_id")
		text = bytes.Replace(text, []byte("THIS-BOOT"), bytes.TrimSpace(boot), 1)
		succeeds(t, errors.Join(err, unknown, os.MkdirAll(rig.StateDir, 0o755), os.WriteFile(journalOf(rig, card), text, 0o644)))
		card.Set(asSet)
		succeeds(t, restores(t, "restored"))
		isRestored(t, rig, card)
	})
}
