package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Write replaces the file at path with data. A reader, or a crash, sees the old content or the new.
func Write(path string, data []byte) error {
	if isStream(path) {
		return os.WriteFile(path, data, 0o666)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}

	temporary, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())

	if old, err := os.Stat(path); err == nil {
		_ = temporary.Chmod(old.Mode().Perm()) // Not every file system has modes.
	}

	_, err = temporary.Write(data)
	err = errors.Join(err, temporary.Sync(), temporary.Close())
	if err != nil {
		return describe("write", path, err)
	}

	if err := os.Rename(temporary.Name(), path); err != nil {
		return describe("write", path, err)
	}
	return nil
}

// CheckWritable finds out before a run whether Write will work after it, and leaves nothing behind.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	if isStream(path) {
		return nil
	}

	probe, err := createBeside(path)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// isStream reports whether path is a pipe or a device, which a rename would destroy.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// createBeside makes a temporary file in the folder of path. The umask decides its mode, whereas
// os.CreateTemp would leave a new result readable by its owner alone.
func createBeside(path string) (*os.File, error) {
	name := filepath.Join(filepath.Dir(path), ".kperf-"+rand.Text()[:10])
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, describe("write", path, err)
	}
	return file, nil
}

// FreeStem returns stem, or else stem-2, stem-3 and so on: the first for which no file has any of
// the extensions.
func FreeStem(stem string, extensions ...string) string {
	candidate := stem
	for n := 2; ; n++ {
		taken := slices.ContainsFunc(extensions, func(extension string) bool {
			_, err := os.Lstat(candidate + extension)
			return err == nil || errors.Is(err, fs.ErrExist)
		})
		if !taken {
			return candidate
		}
		candidate = fmt.Sprintf("%s-%d", stem, n)
	}
}
