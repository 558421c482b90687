package files

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// reserved holds the paths that this process will write. Every input goes through Read, so the one check there
// also covers the files that only another file names, such as a key store.
var reserved struct {
	sync.Mutex
	paths []string
}

// Reserve sets a path aside for writing. From then on, Read refuses that file under any of its names.
func Reserve(path string) {
	reserved.Lock()
	defer reserved.Unlock()
	reserved.paths = append(reserved.paths, path)
}

func reservedAs(path string) (output string, taken bool) {
	reserved.Lock()
	defer reserved.Unlock()

	i := slices.IndexFunc(reserved.paths, func(output string) bool { return Same(output, path) })
	if i < 0 {
		return "", false
	}
	return reserved.paths[i], true
}

// Same reports whether two paths name one file, or will once it is written. Pipes and devices do not count,
// because writing to them replaces nothing.
func Same(a, b string) bool {
	if isStream(a) {
		return false
	}

	folderA, nameA := filepath.Split(target(a))
	folderB, nameB := filepath.Split(target(b))
	return existAsOne(a, b) || nameA == nameB && existAsOne(folderA+".", folderB+".")
}

func existAsOne(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// target follows symbolic links, even to a file that does not exist yet. It does not clean the path, because
// ".." after a linked folder does not lead where the text suggests.
func target(path string) string {
	const mostLinks = 40

	for range mostLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}

		if !filepath.IsAbs(next) {
			folder, _ := filepath.Split(path)
			next = folder + next
		}
		path = next
	}
	return path
}
