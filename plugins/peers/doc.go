// Package peers times the sandbox beside other hosts of Wasm plug-ins. It is a module of its
// own, so that they stay out of phost's go.mod.
package peers
