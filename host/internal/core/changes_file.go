package core

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/host/internal/core/binding"
	"github.com/phost-project/phost/host/internal/core/state"
)

const (
	changesKey     = "changes"
	changesVersion = 1
)

type changesFile struct {
	Version int `json:"version"`
	// Configuration is the fingerprint of what was changed.
	Configuration string      `json:"configuration"`
	Swaps         []savedSwap `json:"swaps"`
	limits
}

func (f changesFile) count() int { return len(f.Swaps) + len(f.ByAdmin) + len(f.ByTeams) }

type savedSwap struct {
	Job      string            `json:"job"`
	Name     string            `json:"name"`
	Upload   string            `json:"upload,omitempty"` // the module's checksum
	Settings map[string]string `json:"settings,omitempty"`
	Proved   bool              `json:"proved,omitempty"`
	Confined bool              `json:"confined,omitempty"`
}

// save writes the modules before the file that names them.
func (c *changes) save(swaps []*binding.Swap) (err error) {
	if c.folder == nil {
		return nil
	}
	file := changesFile{Version: changesVersion, Configuration: c.plan.fingerprint(), limits: c.limits}
	var uploads []string
	for _, s := range swaps {
		saved := savedSwap{Job: s.Job, Name: s.Name, Settings: s.Settings, Confined: s.Confined, Proved: !slices.Contains(c.untried, s)}
		if s.Uploaded {
			saved.Upload, uploads = s.Code.SHA256, append(uploads, s.Code.SHA256)
			if _, missing := os.Stat(c.folder.Path(state.Policies, saved.Upload)); missing != nil {
				err = errors.Join(err, c.folder.Write(state.Policies, saved.Upload, s.Code.Wasm))
			}
		}
		file.Swaps = append(file.Swaps, saved)
	}
	switch text, _ := json.MarshalIndent(file, "", "  "); { // they are all strings
	case err != nil:
	case file.count() == 0:
		_, err = c.folder.Remove(state.Changes, changesKey)
	default:
		err = c.folder.Write(state.Changes, changesKey, append(text, '\n'))
	}
	if err == nil {
		c.folder.Prune(state.Policies, uploads)
	}
	return err
}

// restore makes the saved changes again. One that fails is dropped, with a warning.
func (c *changes) restore() error {
	file, err := c.read()
	if err != nil {
		return err
	}
	if err := c.restorePauses(); err != nil {
		return err
	}
	log := c.host.config.Log
	if n := file.count(); n > 0 && file.Configuration != c.plan.fingerprint() {
		log.Warn(fmt.Sprintf("the configuration is new, so it ends the %d swaps and changes of limits that were made to the last one", n))
		file = changesFile{}
	}
	for _, saved := range file.Swaps {
		if err := c.swapAgain(saved); err != nil {
			log.Warn(fmt.Sprintf("%s had been swapped in, and cannot be now: %v", saved.Name, err), "job", saved.Job)
		}
	}
	c.limits = file.limits
	c.commit()
	return nil
}

func (c *changes) read() (file changesFile, err error) {
	if c.folder == nil {
		return file, nil
	}
	found, err := c.folder.Read(state.Changes, changesKey, func(text []byte) error {
		err := json.Unmarshal(text, &file)
		if file.Version > changesVersion {
			return fmt.Errorf("its format is version %d; use a newer phost; %w", file.Version, state.ErrKeep)
		}
		return errors.Join(err, file.check())
	})
	if !found {
		return changesFile{}, err
	}
	return file, nil
}

func (c *changes) swapAgain(saved savedSwap) error {
	r := &admin.SwapPolicyRequest{Job: saved.Job, Name: saved.Name, Settings: saved.Settings}
	if saved.Upload != "" {
		found, err := c.folder.Read(state.Policies, saved.Upload, func(wasm []byte) error {
			if r.Wasm = wasm; fmt.Sprintf("%x", sha256.Sum256(wasm)) != saved.Upload {
				return errors.New("its checksum has changed")
			}
			return nil
		})
		if !found {
			return errors.Join(err, errors.New("its module is lost"))
		}
	}
	standing, _ := c.host.bindings.Load().Swaps()
	swap, _, err := c.add(standing, r, saved.Confined, saved.Proved)
	if err == nil { // nothing has changed, so it is no event
		c.host.config.Log.Info(swap.String() + " before the restart, and still is")
	}
	return err
}
