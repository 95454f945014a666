//go:build wasip1

// Command extism keeps what it is sent, and gives it back on request, through Extism's kit for Go.
package main

import "github.com/extism/go-pdk"

var kept []byte

//go:wasmexport load
func load() int32 {
	kept = pdk.Input()
	return 0
}

//go:wasmexport save
func save() int32 {
	pdk.Output(kept)
	return 0
}

func main() {}
