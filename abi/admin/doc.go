// Package admin holds what an operator's tools say to a server: `phost status`,
// `phost policy swap`, `phost limit` and `phost model reset`.
package admin
