//go:build toolchains

package project

import (
	"path/filepath"
	"reflect"
	"strings"
)

func checkRust(u user) {
	u.Helper()
	u.exec(0, "cargo", "fmt", "--check", "--manifest-path=mine/Cargo.toml")
}

func rustCases(u user) {
	first := u.read("mine.wasm")

	u.try("the project is clean under any name", func(u user) {
		for _, name := range []string{"my-policy", "test", "prost", "Big_One"} {
			u.newProject(name, " --lang rust")
			manifest := "--manifest-path=" + name + "/Cargo.toml"
			out, log := u.exec(0, "cargo", "test", "--locked", manifest)
			if !strings.Contains(out, "1 passed") || strings.Contains(log, "warning") {
				u.Errorf("%s: want one test and no warning:\n%s%s", name, log, out)
			}
			u.exec(0, "cargo", "fmt", "--check", manifest)
		}
	})

	u.try("a setting must fit its type", func(u user) {
		u.phost(2, "run --simulate --policy mine.wasm --set mine.min_rows=-1", "min_rows must be a whole number from 0")
	})

	u.try("it keeps to forbidden transitions", func(u user) {
		u.write("case.json", `{
			"devices": [{"name": "cpu", "kind": "cpu"}, {"name": "gpu0", "kind": "gpu"}], "rows": 30000,
			"operators": [{"name": "a", "kind": "Filter"}, {"name": "b", "kind": "Join"}, {"name": "c", "kind": "Sink", "allowed": ["cpu"]}],
			"edges": [{"from": "a", "to": "b"}, {"from": "b", "to": "c", "forbidden": [{"from": "gpu0", "to": "cpu"}]}]}`)
		got := u.json("decide place --policy mine.wasm case.json" + patient)["devices"]
		if want := map[string]any{"a": "gpu0", "b": "cpu", "c": "cpu"}; !reflect.DeepEqual(got, want) {
			u.Errorf("got %v, want %v", got, want)
		}
	})

	u.try("projects that share a target folder keep their own modules", func(u user) {
		u.phost(0, "policy new type --lang rust")
		// What runs in the compiler takes the longest to build, and is the same for both.
		shared, _ := u.exec(0, "printenv", "CARGO_TARGET_DIR")
		folder := func(project string) string { return cargoTargetDir(strings.TrimSpace(shared), u.path(project)) }
		u.exec(0, "mkdir", folder("type"))
		u.exec(0, "cp", "-Rp", filepath.Join(folder("mine"), "release"), folder("type"))
		lock := u.read("type/Cargo.lock")
		if u.phost(0, "policy build type"); u.read("type/Cargo.lock") != lock {
			u.Error("Cargo had to change the lock file")
		}
		u.phost(0, "policy build mine")
		u.phost(0, "run --simulate --duration 5s --policy type.wasm --set type.min_rows=1 --set type.deadline=10s")
		if u.read("mine.wasm") != first || u.read("type.wasm") == first {
			u.Error("one project was given the other's module")
		}
	})

	u.try("a panic is a fault, with its message and place", func(u user) {
		u.edit("mine/src/lib.rs", "let big =", `assert!(request.call.sequence != 3, "unlucky {}", request.call.sequence); let big =`)
		u.phost(0, "policy build mine -o panics.wasm")
		u.phost(3, "run --simulate --duration 10s --policy panics.wasm"+patient, "unlucky 3", "panicked at src/lib.rs:")
	})

	u.try("what cannot be built is refused", func(u user) {
		u.phost(2, "policy build mine --plugin", "only as Wasm")
		u.edit("mine/Cargo.toml", `"cdylib"`, `"rlib"`)
		u.phost(2, "policy build mine", `crate-type = ["cdylib"]`)
		u.edit("mine/src/lib.rs", "let big =", "let small =")
		u.phost(2, "policy build mine", "cannot find value `big`", "does not build")
	})

	u.try("a missing target is named", func(u user) {
		u.write("bare-rustc", "#!/bin/sh\nexec rustc --sysroot \"$PWD\" \"$@\"\n")
		u.env = append(u.env, "RUSTC="+u.path("bare-rustc"))
		u.phost(1, "policy build mine", "rustup target add wasm32-wasip1")
	})
}
