// Package casefile reads and writes golden cases: the file format, the folder
// that holds the files, and the key that names and masks them.
//
// A [Folder] lists, loads, audits, prunes and rewrites cases, and needs no key.
// A [Writer] is the only way in for production data, and masks it. The format is
// described in docs/golden-files.md.
package casefile
