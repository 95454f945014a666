package client

import "syscall"

// ownGroup keeps Ctrl-C from the plugin, which the engine still needs while it winds down.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
