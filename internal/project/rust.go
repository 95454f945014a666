package project

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phost-project/phost/internal/badinput"
)

var rustLanguage = language{name: "rust", marker: "Cargo.toml", test: "cargo test", wasm: true, addSDK: addRustSDK, build: buildRust}

// addRustSDK copies the crate. The project locks the versions that it was tested with.
func addRustSDK(d *draft) error {
	if err := errors.Join(copySource(d.files, "sdk/rust", sdkFolder, nil), copySource(d.files, "LICENSE", sdkFolder+"/LICENSE", nil)); err != nil {
		return err
	}
	// Cargo sorts the packages by name, and rewrites a lock file that differs.
	const separator = "\n[[package]]\n"
	entries := strings.Split(string(d.files[sdkFolder+"/Cargo.lock"]), separator)
	entries = append(entries, fmt.Sprintf("name = \"%s-policy\"\nversion = \"0.1.0\"\ndependencies = [\n \"phost\",\n]\n", d.Name))
	slices.Sort(entries[1:])
	d.files["Cargo.lock"] = []byte(strings.Join(entries, separator))
	return nil
}

func buildRust(ctx context.Context, b build) error {
	if b.plugin {
		return badinput.Errorf("a Rust policy builds only as Wasm; leave out --plugin")
	}
	target, err := wasmTarget(ctx, b)
	if err != nil {
		return err
	}
	var messages bytes.Buffer
	cmd := b.command(ctx, "cargo", "build", "--release", "--lib", "--target", target,
		"--target-dir", cargoTargetDir(os.Getenv("CARGO_TARGET_DIR"), b.dir), "--message-format", "json-render-diagnostics")
	cmd.Stdout = &messages
	if err := run(cmd); err != nil {
		return err
	}
	built := lastModule(messages.Bytes())
	if built == "" {
		return badinput.Errorf(`cargo built no Wasm module; put crate-type = ["cdylib"] under [lib] in %s`, filepath.Join(b.dir, "Cargo.toml"))
	}
	module, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	return os.WriteFile(b.output, module, 0o666)
}

// wasmTarget prefers WASI, where what a policy prints reaches the log. It asks
// rustc, in the project: rustup may be absent, or choose a toolchain by folder.
func wasmTarget(ctx context.Context, b build) (string, error) {
	for _, target := range []string{"wasm32-wasip1", "wasm32-unknown-unknown"} {
		var folder strings.Builder
		cmd := b.command(ctx, cmp.Or(os.Getenv("RUSTC"), "rustc"), "--print", "target-libdir", "--target", target)
		cmd.Stdout = &folder
		if err := run(cmd); err != nil {
			return "", err
		}
		if std, _ := fs.Glob(os.DirFS(strings.TrimSpace(folder.String())), "libstd-*"); len(std) > 0 {
			return target, nil
		}
	}
	return "", errors.New("building this policy needs a Wasm target for Rust; run `rustup target add wasm32-wasip1`")
}

// cargoTargetDir keeps projects apart. Where they share a folder, Cargo can take
// the module of one for an up-to-date build of another.
func cargoTargetDir(shared, project string) string {
	if shared == "" {
		return "target"
	}
	return filepath.Join(shared, fmt.Sprintf("phost-%.8x", sha256.Sum256([]byte(project))))
}

// lastModule finds the project's module in Cargo's messages, which come to it
// after all that it depends on.
func lastModule(messages []byte) (module string) {
	for line := range bytes.Lines(messages) {
		var artifact struct{ Filenames []string }
		if json.Unmarshal(line, &artifact) != nil {
			continue // a procedural macro may print anything
		}
		for _, file := range artifact.Filenames {
			if filepath.Ext(file) == ".wasm" {
				module = file
			}
		}
	}
	return module
}
