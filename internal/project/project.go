// Package project starts and builds policies, for `phost policy new` and `build`.
// A new project gets its own copy of the SDK, so it builds without a clone, and
// goes on building whatever becomes of this phost.
package project

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"text/template"

	"github.com/phost-project/phost"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/input/strict"
)

// templates/LANGUAGE holds the files of every project, and a folder in it for
// each hook holds the rest.
//
//go:embed all:templates
var templates embed.FS

// sdkFolder is where a project keeps its copy of the SDK.
const sdkFolder = "phost-sdk"

// A language is all that differs between kinds of project.
type language struct {
	name   string
	marker string // a pattern that matches some file of such a project
	test   string // the command that runs a project's tests
	wasm   bool   // whether it builds a module unless asked for a plugin
	// addSDK completes a new project.
	addSDK func(*draft) error
	// build writes the policy to b.output, which does not exist.
	build func(context.Context, build) error
}

var languages = []language{goLanguage, rustLanguage, pythonLanguage}

// Options say what a new project is.
type Options struct {
	Language string
	Hook     string // empty means place
	From     string // a shipped policy to start from, in place of a template
}

// A Project is a folder that New wrote.
type Project struct {
	Name   string // the policy's
	Test   string // the command that tests it
	Policy string // the file that Build writes by default
}

// A draft is a project's files, held back until all are known.
type draft struct {
	Name  string
	files map[string][]byte
}

// New writes a project into a folder that is empty or does not exist.
func New(dir string, o Options) (Project, error) {
	lang, err := languageNamed(o.Language)
	if err != nil {
		return Project{}, err
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Project{}, badinput.Errorf("%s exists, and is not an empty folder; choose a new one", dir)
	}
	d := &draft{Name: nameOf(dir), files: map[string][]byte{}}
	if o.From != "" {
		err = d.copyShipped(lang, o)
	} else {
		err = d.renderHook(lang, o.Hook)
	}
	if err != nil {
		return Project{}, err
	}
	if err := errors.Join(d.render(path.Join("templates", lang.name)), lang.addSDK(d)); err != nil {
		return Project{}, err
	}
	if err := os.CopyFS(dir, inMemory(d.files)); err != nil {
		return Project{}, fmt.Errorf("cannot write the project: %w", err)
	}
	return Project{d.Name, lang.test, lang.defaultOutput(dir, false)}, nil
}

func languageNamed(name string) (language, error) {
	var names []string
	for _, lang := range languages {
		if names = append(names, lang.name); strings.EqualFold(lang.name, name) {
			return lang, nil
		}
	}
	return language{}, strict.Unknown("language", name, names)
}

var unfitForName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// nameOf makes a folder's name fit for a policy, a crate and a module.
func nameOf(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	name := strings.Trim(unfitForName.ReplaceAllString(filepath.Base(dir), "-"), "-_")
	if name == "" || name[0] <= '9' || slices.Contains([]string{"phost", "fallback", "engine"}, name) {
		name = strings.TrimSuffix("policy-"+name, "-")
	}
	return name[:min(len(name), 64)]
}

func (d *draft) renderHook(lang language, hook string) error {
	entries, err := templates.ReadDir(path.Join("templates", lang.name))
	if err != nil {
		return err
	}
	var hooks []string
	for _, e := range entries {
		if e.IsDir() {
			hooks = append(hooks, e.Name())
		}
	}
	if hook == "" {
		hook = "place"
	}
	if !slices.Contains(hooks, hook) {
		return strict.Unknown("hook", hook, hooks)
	}
	return d.render(path.Join("templates", lang.name, hook))
}

// render adds the templates of one folder. In a file's name, "--" stands for "/".
func (d *draft) render(folder string) error {
	paths, err := fs.Glob(templates, folder+"/*.tmpl")
	if err != nil {
		return err
	}
	for _, p := range paths {
		t, err := template.ParseFS(templates, p)
		if err != nil {
			return err
		}
		var text strings.Builder
		if err := t.Execute(&text, d); err != nil {
			return err
		}
		d.files[strings.ReplaceAll(strings.TrimSuffix(path.Base(p), ".tmpl"), "--", "/")] = []byte(text.String())
	}
	return nil
}

// copySource adds one of phost's embedded files or folders to files, under another name.
// It leaves out the paths that skip names.
func copySource(files map[string][]byte, from, to string, skip func(path string) bool) error {
	return fs.WalkDir(phost.Source, from, func(p string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && (skip == nil || !skip(p)) {
			files[path.Join(to, strings.TrimPrefix(p, from))], err = phost.Source.ReadFile(p)
		}
		return err
	})
}

// inMemory returns files as a file system, with the folders that their names imply.
func inMemory(files map[string][]byte) fs.FS {
	all := fstest.MapFS{}
	for name, content := range files {
		all[name] = &fstest.MapFile{Data: content, Mode: 0o644}
	}
	return all
}
