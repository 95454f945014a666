package project

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/shell"
)

var pythonLanguage = language{name: "python", marker: "policy.py", test: "python3 -m unittest", addSDK: addPythonSDK, build: buildPython}

const (
	// pythonSDK is the SDK's package. It sits beside policy.py, where tests and
	// editors find it with nothing installed.
	pythonSDK = "phost"
	// requirementsFile lists what a project needs, and another what the SDK does.
	requirementsFile = "requirements.txt"

	// pythonMain starts a built policy. Importing the SDK first keeps whatever the
	// policy prints out of the handshake.
	pythonMain = `import importlib.util
import linecache
import runpy

import phost

# Without this, a traceback would look for the policy's lines in the file named __main__.
spec = importlib.util.find_spec("policy")
linecache.lazycache(spec.origin, {"__name__": spec.name, "__loader__": spec.loader})
runpy.run_module("policy", run_name="__main__", alter_sys=True)
`
	// pythonSyntaxCheck compiles the sources of the archive that it is given.
	pythonSyntaxCheck = `import sys, zipfile
sys.tracebacklimit = 0
with zipfile.ZipFile(sys.argv[1]) as archive:
    for name in archive.namelist():
        if name.endswith(".py"):
            compile(archive.read(name), name, "exec")
`
)

func addPythonSDK(d *draft) error { return copyPythonSDK(d.files) }

func copyPythonSDK(files map[string][]byte) error {
	return copySource(files, "sdk/python/"+pythonSDK, pythonSDK, nil)
}

// buildPython writes a zip application that runs in the project's own virtual
// environment. Native packages, such as grpcio, cannot be imported from a zip.
func buildPython(ctx context.Context, b build) error {
	if runtime.GOOS == "windows" {
		return errors.New("a built Python policy starts with a #! line, which Windows cannot run; build it under WSL")
	}
	files := map[string][]byte{}
	if err := readPythonSources(os.DirFS(b.dir), ".", files); err != nil {
		return badinput.Errorf("cannot read the project: %w", err)
	}
	if files[pythonSDK+"/__init__.py"] == nil {
		if err := copyPythonSDK(files); err != nil {
			return err
		}
	}
	files["__main__.py"] = []byte(pythonMain)

	env := virtualEnv{b, filepath.Join(b.dir, ".venv")}
	program, err := zipApplication(env.python(), files)
	if err != nil {
		return err
	}
	if err := os.WriteFile(b.output, program, 0o777); err != nil {
		return err
	}
	if err := env.create(ctx); err != nil {
		return err
	}
	if err := run(b.command(ctx, env.python(), "-I", "-c", pythonSyntaxCheck, b.output)); err != nil {
		return err
	}
	return env.install(ctx, files[path.Join(pythonSDK, requirementsFile)], files[requirementsFile])
}

// readPythonSources adds a folder's modules and requirements to files. Other files
// count only as a package's data, which leaves out records and earlier builds.
func readPythonSources(project fs.FS, folder string, files map[string][]byte) error {
	entries, err := fs.ReadDir(project, folder)
	if err != nil {
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if folder != "." && (has("pyvenv.cfg") || has("conda-meta")) {
		return nil // an environment of the user's own
	}
	isPackage := folder != "." && has("__init__.py")
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") || e.Name() == "__pycache__" {
			continue
		}
		p := path.Join(folder, e.Name())
		// Unlike the entry, Stat follows links.
		if info, statErr := fs.Stat(project, p); statErr == nil && info.IsDir() {
			err = readPythonSources(project, p, files)
		} else if isPackage || path.Ext(p) == ".py" || p == requirementsFile {
			files[p], err = fs.ReadFile(project, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// zipApplication returns a program that depends on nothing but its arguments. The archive
// lists folders too, or Python would not find one that has no __init__.py.
func zipApplication(python string, files map[string][]byte) ([]byte, error) {
	program := bytes.NewBufferString(launcher(python))
	archive := zip.NewWriter(program)
	archive.SetOffset(int64(program.Len()))
	err := errors.Join(archive.AddFS(inMemory(files)), archive.Close())
	return program.Bytes(), err
}

// launcher returns the lines that have an interpreter run the file that they start.
func launcher(interpreter string) string {
	const longestLine = 127 // that every kernel reads whole
	if line := "#!" + interpreter + "\n"; len(line) <= longestLine && !strings.ContainsAny(interpreter, " \t\n") {
		return line
	}
	return "#!/bin/sh\nexec " + shell.Word(interpreter) + ` "$0" "$@"` + "\n"
}

// A virtualEnv holds the packages that a project needs.
type virtualEnv struct {
	build
	folder string
}

func (v virtualEnv) python() string { return filepath.Join(v.folder, "bin", "python") }

// record is the file that says what was last installed.
func (v virtualEnv) record() string { return filepath.Join(v.folder, "phost-installed.txt") }

// create makes the environment, unless one is there and fit for use.
func (v virtualEnv) create(ctx context.Context) error {
	const recentEnough = "import sys; sys.exit(sys.version_info < (3, 10))"
	if _, err := os.Lstat(v.folder); err == nil {
		if !v.succeeds(ctx, v.python(), recentEnough) {
			return fmt.Errorf("%s has no working Python of version 3.10 or later; remove it, and build again", v.folder)
		}
		return nil
	}
	switch _, err := exec.LookPath("python3"); {
	case err != nil:
		return errors.New("building this policy needs python3, which is not on the PATH")
	case !v.succeeds(ctx, "python3", recentEnough):
		return errors.New("building this policy needs Python 3.10 or later, and the python3 on the PATH is older or does not run")
	case !v.succeeds(ctx, "python3", "import venv, ensurepip"):
		return errors.New("building this policy needs Python's venv and ensurepip modules; on Debian and Ubuntu, install python3-venv")
	}
	fmt.Fprintln(v.log, "Making", v.folder)
	if err := v.command(ctx, "python3", "-I", "-m", "venv", v.folder).Run(); err != nil {
		// Half an environment would pass for a whole one next time.
		return errors.Join(fmt.Errorf("cannot make %s: %w", v.folder, err), os.RemoveAll(v.folder))
	}
	return nil
}

// install runs pip, unless the requirements are those of its last success.
func (v virtualEnv) install(ctx context.Context, sdk, own []byte) error {
	wanted := slices.Concat(sdk, own)
	if installed, err := os.ReadFile(v.record()); err == nil && bytes.Equal(installed, wanted) {
		return nil
	}
	if !v.succeeds(ctx, v.python(), "import pip") {
		return fmt.Errorf("%s has no pip; remove it, and build again", v.folder)
	}
	// If pip fails part of the way, even the old requirements may no longer be met.
	if err := os.RemoveAll(v.record()); err != nil {
		return err
	}
	args := append([]string{"-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"}, strings.Fields(string(sdk))...)
	if own != nil {
		args = append(args, "--requirement", requirementsFile)
	}
	fmt.Fprintln(v.log, "Installing the policy's requirements")
	if err := v.command(ctx, v.python(), args...).Run(); err != nil {
		return fmt.Errorf("pip could not install the policy's requirements, with the messages above: %w", err)
	}
	return os.WriteFile(v.record(), wanted, 0o666)
}

// succeeds runs a line of Python quietly. With -I, the project's modules cannot
// stand in for the standard library's.
func (v virtualEnv) succeeds(ctx context.Context, python, code string) bool {
	cmd := v.command(ctx, python, "-I", "-c", code)
	cmd.Stdout, cmd.Stderr = nil, nil
	return cmd.Run() == nil
}
